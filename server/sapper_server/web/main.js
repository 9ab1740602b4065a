// The game page: it shows what the address names, and guards an open round against leaving.
import { openLobby } from "./games/lobby.js";
import { resume } from "./games/resume.js";
import { setup } from "./games/setup.js";
import { closeSolo, openSolo, skipCascade } from "./games/solo.js";
import { closeTable, openTable } from "./games/table.js";
import { $, art, el, fill, set } from "./lib/dom.js";
import { reason } from "./lib/format.js";
import { loadArt, notify, switchTheme } from "./lib/page.js";
import { load, save } from "./lib/storage.js";
import "./panels/crowd.js";
import "./panels/recent.js";
import { showRules } from "./panels/tabs.js";
import { emit, on, reconnect, session } from "./session.js";
import "./wallet.js";

let shown = "";
let routing = Promise.resolve();

/** Go where the address says: `#ladder`, `#tables`, `#table=NAME` or `#watch=NAME`. */
async function route() {
	shown = location.hash;
	const { table, watch, game = "pattern", ...rest } = Object.fromEntries(new URLSearchParams(shown.slice(1)));
	const names = Object.keys(session.games);
	const joining = table ?? watch;
	let place = joining ? "table" : ([...names, "tables"].find((name) => name in rest) ?? names[0]);
	closeSolo();
	await closeTable();
	if (joining) {
		const options = Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, +value]));
		await openTable(table ? "sit" : "watch", joining, game, options).catch((error) => {
			place = "tables";
			history.replaceState(null, "", "#tables");
			shown = location.hash;
			if (session.online) notify(reason(error));
		});
	}
	const solo = names.includes(place);
	$("lobby").hidden = place !== "tables";
	$("play").hidden = place === "tables";
	$("below").hidden = false;
	if (solo) openSolo(place);
	else if (place === "tables") openLobby();
	showRules(setup.game, !solo && "tables");
	const link = (/** @type {string} */ name) =>
		el("a", { href: `#${name}`, "aria-current": name === (solo ? place : "tables") ? "page" : null }, name);
	const focused = $("nav").contains(document.activeElement);
	fill($("nav"), ...[...names, "tables"].map(link));
	if (focused) /** @type {HTMLElement} */ ($("nav").querySelector("[aria-current]")).focus();
	emit("change");
}

function navigate() {
	routing = routing.then(route);
	return routing;
}

function drawMute() {
	const muted = load("muted", false);
	fill(set($("mute"), { "aria-pressed": muted }), art(muted ? "muted" : "sound"));
}

// Neither the second click of a double click nor a held key makes a move.
for (const id of ["field", "actions"])
	$(id).addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

addEventListener("hashchange", () => {
	if (!session.inRound && !session.busy) {
		skipCascade();
		scrollTo(0, 0);
		return session.online && navigate();
	}
	history.replaceState(null, "", shown || location.pathname);
	notify("Finish your round first.");
});
addEventListener("beforeunload", (event) => session.inRound && event.preventDefault());
$("theme").onclick = switchTheme;
$("mute").onclick = () => {
	save("muted", !load("muted", false));
	drawMute();
};
for (const close of document.querySelectorAll("[data-close]"))
	close.addEventListener("click", () => close.closest("dialog")?.close());

on("change", () => set($("field"), { "aria-busy": session.busy }));
on("online", () => {
	navigate();
	resume((game) => {
		history.replaceState(null, "", `#${game}`);
		return navigate();
	});
});

drawMute();
await Promise.all([loadArt(), reconnect()]);
