// The game page: it shows what the address names.
import { $, art, el, fill, set, update } from "./lib/dom.js";
import { nameOf } from "./lib/format.js";
import { same } from "./lib/lists.js";
import { notify } from "./lib/notices.js";
import { loadAssets, switchTheme } from "./lib/page.js";
import { load, save } from "./lib/storage.js";
import "./panels/crowd.js";
import "./panels/recent.js";
import { resume } from "./play/resume.js";
import { openSolo } from "./play/solo.js";
import "./session/banner.js";
import "./session/receipts.js";
import { client, connect } from "./session/connection.js";
import { change, isConnected, on, session } from "./session/state.js";
import { recoverKeys } from "./session/tokens.js";
import { tableLink } from "./tables/link.js";

/** @type {Promise<Place | undefined>} */
let place = Promise.resolve(undefined);

/** The game that is open for solo play. @type {Game | undefined} */
let solo;

/** What the address names: `#GAME`, or else `#tables`, `#table=NAME` or `#watch=NAME`, which give no game. */
function gameAt(/** @type {URLSearchParams} */ address) {
	const games = [...session.games.values()];
	if (games.some((game) => game.tables) && ["tables", "table", "watch"].some((key) => address.has(key))) return;
	return games.find(({ name }) => address.has(name)) ?? session.games.get(client.opensOn) ?? games[0];
}

function drawLinks(/** @type {string} */ here) {
	const games = [...session.games.values()];
	const names = [...session.games.keys(), ...(games.some((game) => game.tables) ? ["tables"] : [])];
	const nav = set($("nav"), { class: names.join("").length > 60 ? "tabs many" : "tabs" });
	update(nav, names, ...names.map((name) => el("a", { href: `#${name}` }, nameOf(name))));
	for (const [index, link] of nav.querySelectorAll("a").entries())
		set(link, { "aria-current": names[index] === here ? "page" : null });
	fitLinks();
}

/** Many links take rows from the game, or on a phone scroll sideways. */
function fitLinks() {
	const [nav, link] = [$("nav"), /** @type {HTMLElement | null} */ ($("nav").querySelector("[aria-current]"))];
	set(document.body, { "--header": `${nav.parentElement?.offsetHeight}px` });
	if (link) nav.scrollLeft = link.offsetLeft - nav.offsetLeft - (nav.clientWidth - link.clientWidth) / 2;
}

function navigate() {
	// As of now: if the line comes up meanwhile, that navigates again, and a table must be joined only once.
	const connected = isConnected();
	place = place.then(async (left) => {
		const address = new URLSearchParams(location.hash.slice(1));
		const game = gameAt(address);
		try {
			if (!left || !game || !same(game, solo)) {
				await left?.close();
				// Until the next place is ready, the buttons are still those of the last.
				$("stage").inert = true;
				left = await (game ? openSolo(game) : (await import("./tables/join.js")).openTables(address, connected));
			}
			solo = game;
			$("stage").inert = $("below").hidden = false;
			drawLinks(game?.name ?? "tables");
			return left;
		} catch (error) {
			console.error(error);
			drawLinks("");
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
addEventListener("resize", fitLinks);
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
on("online", () => {
	// A round that is still open is where the player belongs, whatever the address says.
	if (client.table) history.replaceState(null, "", tableLink(client.table));
	else if (client.round?.status === "open") history.replaceState(null, "", `#${client.round.game}`);
	resume(navigate());
});

drawMute();
await Promise.all([loadAssets("art.svg"), recoverKeys().then(() => connect())]);
