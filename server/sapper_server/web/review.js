// The review page. It never says hello, so it can stake nothing and leaves the game's tab alone.
import { Showing } from "./games/reels.js";
import { actions } from "./games/stage.js";
import { $, el, fill, set, tag } from "./lib/dom.js";
import { times } from "./lib/format.js";
import { loadArt, notify } from "./lib/page.js";
import { Socket } from "./lib/socket.js";
import { load } from "./lib/storage.js";

/** @typedef {{title: string, round: Round}} Entry */

/** @type {Showing | undefined} */
let showing;

function drawActions() {
	const current = showing;
	if (!current) return;
	const { at, playing, done } = current;
	actions(
		["", "Back", at > 0 && (() => current.go(at - 1, false))],
		["primary", playing ? "Pause" : "Play", !done && (() => current.go(playing ? at : at + 1, !playing))],
		["", "Step", !done && (() => current.go(at + 1, false))],
		["", "Replay", () => current.go(0, true)],
	);
}

async function start() {
	const socket = new Socket();
	const saved = fetch("cascade-samples.json").then((response) => response.json());
	/** @type {[Message, Entry[], unknown]} */
	const [{ games }, samples] = await Promise.all([socket.ask("games"), saved, loadArt()]);
	socket.close();
	const paytable = games.find((game) => game.paytable)?.paytable;
	if (!paytable) return notify("This server does not offer cascade.");
	const own = load("review", /** @type {Round[]} */ ([])).map((round) => ({
		round,
		title: `Round ${round.id.split("-")[1]}`,
	}));
	const entries = [...samples, ...own];
	const buttons = entries.map(({ title, round }) =>
		el(
			"button",
			{ click: () => location.replace(`#${round.id}`) },
			title,
			tag("small", times(round.payout / round.stake)),
		),
	);
	const choose = () => {
		const found = entries.findIndex(({ round }) => `#${round.id}` === location.hash);
		if (found < 0 && location.hash)
			notify("That round is not in this browser. Press Review on it in the game’s History.");
		const chosen = found < 0 ? 2 : found;
		for (const [index, button] of buttons.entries()) set(button, { "aria-pressed": index === chosen });
		fill($("title"), entries[chosen].title, chosen < samples.length && tag("small", " · a saved outcome, not typical"));
		showing?.pause();
		showing = new Showing(paytable, entries[chosen].round, drawActions);
		showing.go(0, false);
	};
	fill($("samples"), ...buttons.slice(0, samples.length));
	fill($("own"), ...buttons.slice(samples.length));
	addEventListener("hashchange", choose);
	choose();
}

start().catch(() => notify("The server can’t be reached.", { "Try again": () => location.reload() }));
