// The review page. It opens no line to the server, so it can stake nothing and leaves the game's tab alone.
import { $, el, fill, set, tag } from "./lib/dom.js";
import { amount, coins, moment, nameOf, stakedOn, times, variant } from "./lib/format.js";
import { banner, notify } from "./lib/notices.js";
import { play, TUNES } from "./lib/sound.js";
import { load } from "./lib/storage.js";
import { ending } from "./play/endings.js";
import { Playback } from "./play/playback.js";
import { screenOf } from "./play/screens.js";
import { drawButtons, drawField, say } from "./play/stage.js";
import { replay } from "./proof/replay.js";
import { on } from "./session/state.js";

/** @typedef {{title: string, round: Round, game?: Game | null}} Entry */

/** The saved outcome that the page opens with, if the player has no round here. */
const FIRST = 2;
const MOVE_MS = 900;
const STILL = { odds: [], waiting: [], guide: { progression: [], prizes: [], prizes_policy: null } };

/** @type {Playback | undefined} */
let playback;
let redraw = () => {};
let asked = 0;

/** A round in its frames, or else as it stood before each move. @type {(screen: GameScreen, game: Game, round: Round) => Playback} */
const playbackOf = (screen, game, round) => {
	const { options, stake, payout } = round;
	const path = screen.replay && !screen.frames ? replay(round, game, screen.replay).slice(0, -1) : [];
	/** @type {Partial<Round>[]} */
	const earlier = path.map(({ shows }) => ({ status: "open", ...shows }));
	const gradual = screen.frames && !screen.brief;
	const frames = screen.frames?.(round) ?? earlier;
	let last = 0;
	const draw = () => {
		const { at, done } = shown;
		const drawing = screen.draw({
			game,
			options,
			stake,
			round: earlier[at] ?? round,
			before: earlier[at - 1],
			frame: at,
			...STILL,
		});
		const paid = done || gradual ? amount(shown.paid(payout)) : "–";
		drawField(drawing, { Stake: coins(stakedOn(round)), [gradual && !done ? "Paid so far" : "Paid"]: paid });
		const [result, tone] = ending(round, screen);
		if (done) say([drawing.news, drawing.news && " ", result], tone);
		else say(drawing.news);
		drawControls();
		return { tune: done && tone === "win" ? TUNES.win : [], ...drawing };
	};
	const shown = new Playback(
		gradual ? /** @type {Frame[]} */ (frames) : frames.map(() => ({ ms: MOVE_MS, paid: 0 })),
		() => {
			const { animate, tune = [] } = draw();
			if (shown.at >= last) {
				animate?.();
				play(tune);
			}
			last = shown.at;
		},
	);
	redraw = draw;
	return shown;
};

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
	playback = playbackOf(screen, /** @type {Game} */ (game ?? {}), round);
	playback.go(0, false);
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
		title: `${nameOf(round.game)}${round.ended_at ? `, ${moment(round.ended_at)}` : ""}`,
	}));
	const entries = [...samples, ...own];
	const buttons = entries.map(({ title, round }) =>
		el(
			"button",
			{ click: () => location.replace(`#${round.id}`) },
			title,
			tag("small", times(round.payout / stakedOn(round))),
		),
	);
	const choose = () => {
		const found = entries.findIndex(({ round }) => `#${round.id}` === location.hash);
		if (found < 0 && location.hash)
			notify("That round is not in this browser. Press Review on it in the game’s History.");
		const chosen = found >= 0 ? found : own.length ? samples.length : FIRST;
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

on("change", () => redraw());
start().catch(fail);
