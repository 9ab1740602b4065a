// The review page. It opens no line to the server, so it can stake nothing and leaves the game's tab alone.
import { $, el, fill, set, tag } from "./lib/dom.js";
import { times, title, variant } from "./lib/format.js";
import { banner, notify } from "./lib/notices.js";
import { load } from "./lib/storage.js";
import { Playback } from "./play/playback.js";
import { screenOf } from "./play/screens.js";
import { drawButtons } from "./play/stage.js";

/** @typedef {{title: string, round: Round, game?: Game | null}} Entry */

/** The saved outcome that the page opens with. */
const FIRST = 2;

/** @type {Playback | undefined} */
let playback;
let asked = 0;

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

/** @type {(entry: Entry, heading: Child[]) => Promise<void>} */
const show = async ({ round, game }, heading) => {
	const turn = ++asked;
	const screen = await screenOf(game?.name, round.source);
	if (turn !== asked) return;
	// The odds of a screen that has a `way` only add to the server's guide.
	const odds = (game && !screen.way && screen.odds?.(game, round.stake, round.options)) || [];
	fill($("title"), ...heading);
	fill($("details"), ...(game ? screen.rules(game) : []), ...odds);
	playback?.pause();
	// A bare record has the general screen, which needs no game for it.
	playback = new Playback(screen, /** @type {Game} */ (game ?? {}), round, drawControls);
	playback.go(screen.brief ? Infinity : 0, false);
};

const fail = () => banner("The server can’t be reached.", { "Try again": () => location.reload() });

async function start() {
	/** @type {Entry[]} */
	const saved = await (await fetch($("samples").dataset.from ?? "")).json();
	// The first has the game of them all, which is also that of the rounds that the first release kept.
	const [{ game: usual }] = saved;
	const samples = saved.map((sample) => ({ ...sample, game: usual }));
	const own = load("review", /** @type {Kept[]} */ ([])).map(({ offer = usual, ...round }) => ({
		round,
		game: offer,
		title: `${title(round.game)} round ${round.id.split("-")[1]}`,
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
		const chosen = found < 0 ? FIRST : found;
		const { title, round, game } = entries[chosen];
		for (const [index, button] of buttons.entries()) set(button, { "aria-pressed": index === chosen });
		buttons[chosen].scrollIntoView({ block: "nearest", inline: "nearest" });
		const isSample = chosen < samples.length;
		$("caveat").hidden = !isSample;
		const heading = isSample ? [title, tag("small", " · a saved outcome, not typical")] : [variant(round, game)];
		show(entries[chosen], heading).catch(fail);
	};
	fill($("samples"), ...buttons.slice(0, samples.length));
	fill($("own"), ...buttons.slice(samples.length));
	addEventListener("hashchange", choose);
	choose();
}

start().catch(fail);
