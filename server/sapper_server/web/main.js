// The game page: it shows what the address names, and guards an open round against leaving.
import { $, art, el, fill, set, update } from "./lib/dom.js";
import { title } from "./lib/format.js";
import { notify } from "./lib/notices.js";
import { loadArt, switchTheme } from "./lib/page.js";
import { load, save } from "./lib/storage.js";
import "./panels/crowd.js";
import "./panels/recent.js";
import { resume } from "./play/resume.js";
import { openSolo } from "./play/solo.js";
import "./session/banner.js";
import { connect } from "./session/connection.js";
import { change, isConnected, on, session } from "./session/state.js";

/** @type {Promise<Place | undefined>} */
let place = Promise.resolve(undefined);

/** Go where the address says: `#GAME`, `#tables`, `#table=NAME` or `#watch=NAME`. */
async function open(/** @type {boolean} */ connected) {
	const address = new URLSearchParams(location.hash.slice(1));
	const games = [...session.games.values()];
	const tables = games.some((game) => game.tables);
	const atTables = tables && ["tables", "table", "watch"].some((key) => address.has(key));
	const game = games.find(({ name }) => address.has(name)) ?? games[0];
	const names = [...session.games.keys(), ...(tables ? ["tables"] : [])];
	update($("nav"), names, ...names.map((name) => el("a", { href: `#${name}` }, title(name))));
	const opened = await (atTables ? (await import("./tables/join.js")).openTables(address, connected) : openSolo(game));
	for (const [index, link] of $("nav").querySelectorAll("a").entries())
		set(link, { "aria-current": names[index] === (atTables ? "tables" : game.name) ? "page" : null });
	// On a phone, the links scroll sideways.
	const current = /** @type {HTMLElement} */ ($("nav").querySelector("[aria-current]"));
	$("nav").scrollLeft = current.offsetLeft - ($("nav").clientWidth - current.clientWidth) / 2;
	$("below").hidden = false;
	return opened;
}

function navigate() {
	// As of now: if the line comes up meanwhile, that navigates again, and a table must be joined only once.
	const connected = isConnected();
	place = place.then(async (left) => {
		await left?.close();
		// Until the next place is ready, the buttons are still those of the last.
		$("stage").inert = true;
		try {
			const opened = await open(connected);
			$("stage").inert = false;
			return opened;
		} catch (error) {
			console.error(error);
			notify("This page has no screen for that, or could not load it.", { Reload: () => location.reload() });
		} finally {
			change();
		}
	});
	return place;
}

function drawMute() {
	const muted = load("muted", false);
	fill(set($("mute"), { "aria-pressed": muted }), art(muted ? "muted" : "sound"));
}

// A held key makes one move.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
addEventListener("hashchange", ({ oldURL }) => {
	if (session.atStake || session.busy) {
		history.replaceState(null, "", oldURL);
		return notify(session.atStake ? "Finish your round first." : "Waiting for the server. Try again in a moment.");
	}
	scrollTo(0, 0);
	if (session.games.size) navigate();
});
addEventListener("beforeunload", (event) => session.atStake && event.preventDefault());
$("theme").onclick = switchTheme;
$("mute").onclick = () => {
	save("muted", !load("muted", false));
	drawMute();
};
for (const close of document.querySelectorAll("[data-close]"))
	close.addEventListener("click", () => close.closest("dialog")?.close());

on("change", () => set($("field"), { "aria-busy": session.busy }));
// The game is drawn before the wallet is open, which can take a while.
on("games", () => !session.player.id && $("below").hidden && navigate());
on("online", () => resume(navigate()));

drawMute();
await Promise.all([loadArt("art.svg"), connect()]);
