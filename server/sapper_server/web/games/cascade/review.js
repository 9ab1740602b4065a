// The review page. It never says hello, so it can stake nothing and leaves the game's tab alone.
import { $, el, fill, set, tag } from "../../lib/dom.js";
import { times } from "../../lib/format.js";
import { banner, notify } from "../../lib/notices.js";
import { load } from "../../lib/storage.js";
import { Playback } from "../../play/playback.js";
import { dressed } from "../../play/screens.js";
import { drawButtons } from "../../play/stage.js";
import { Socket } from "../../session/socket.js";
import screen from "./screen.js";

/** @typedef {{title: string, round: Round}} Entry */

/** @type {Playback | undefined} */
let playback;

function drawControls() {
	const current = playback;
	if (!current) return;
	const { at, playing, done } = current;
	drawButtons(
		{ label: "Back", run: at > 0 && (() => current.go(at - 1, false)) },
		{
			label: playing ? "Pause" : "Play",
			kind: "primary",
			run: !done && (() => current.go(playing ? at : at + 1, !playing)),
		},
		{ label: "Step", run: !done && (() => current.go(at + 1, false)) },
		{ label: "Replay", run: () => current.go(0, true) },
	);
}

async function start() {
	const socket = new Socket();
	const saved = fetch("cascade-samples.json").then((response) => response.json());
	/** @type {[Message, Entry[], unknown]} */
	const [{ games }, samples] = await Promise.all([socket.ask("games", {}, 10_000), saved, dressed(screen)]);
	socket.close();
	const game = games.find((game) => game.paytable);
	if (!game) return banner("This server does not offer cascade.");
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
		const { title, round } = entries[chosen];
		for (const [index, button] of buttons.entries()) set(button, { "aria-pressed": index === chosen });
		buttons[chosen].scrollIntoView({ block: "nearest", inline: "nearest" });
		fill($("title"), title, chosen < samples.length && tag("small", " · a saved outcome, not typical"));
		fill($("paytable"), ...(screen.odds?.(game, round.stake) ?? []));
		playback?.pause();
		playback = new Playback(screen, game, round, drawControls);
		playback.go(0, false);
	};
	fill($("samples"), ...buttons.slice(0, samples.length));
	fill($("own"), ...buttons.slice(samples.length));
	addEventListener("hashchange", choose);
	choose();
}

start().catch(() => banner("The server can’t be reached.", { "Try again": () => location.reload() }));
