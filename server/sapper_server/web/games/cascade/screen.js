// Cascade: a slot whose wins fall away to make room for more.
import { el, range, tag } from "../../lib/dom.js";
import { coins, count, percent } from "../../lib/format.js";
import { TUNES } from "../../lib/sound.js";
import { below } from "../../proof/draw.js";
import { check, PRIZE_UNCHECKED, same } from "../../proof/verify.js";
import { drawPaytable } from "./paytable.js";
import { drawLine, drawReels, drop, listWins, machine } from "./reels.js";
import { several } from "./symbols.js";

const aside = el("a", { href: "review", target: "_blank" }, "Review rounds step by step");
const paytableOf = (/** @type {Game} */ game) => /** @type {Paytable} */ (game.paytable);

/** Each board lands, then shows its wins one by one, then what its bags award. */
function frames(/** @type {Partial<Round>} */ { stages = [] }) {
	let paid = 0;
	return stages.flatMap((stage) => {
		const { wins, multiplier, payout, awarded } = stage;
		const landing = { kind: "land", stage, win: 0, ms: 750, paid };
		// The ceiling can cut a stage short of what its wins add up to.
		const most = paid + payout;
		const winning = wins.map(({ pay }, win) => {
			paid = Math.min(most, paid + pay * multiplier);
			return { kind: "win", stage, win, ms: Math.max(450, 1200 / Math.sqrt(wins.length)), paid };
		});
		return [landing, ...winning, ...(awarded ? [{ kind: "award", stage, win: 0, ms: 1800, paid }] : [])];
	});
}

/** @type {(paytable: Paytable, stage: Stage, win: number) => string} */
const winNews = ({ symbols }, { wins, multiplier }, win) => {
	const { line, symbol, length, pay } = wins[win];
	const what = `${length} ${several(symbols[symbol].name)} on line ${line + 1}`;
	return `${what} pay ${multiplier > 1 ? `${coins(pay)} × ${multiplier} = ` : ""}${coins(pay * multiplier)}.`;
};

/**
 * The board that follows a stage, or a fresh one.
 * @type {(next: Words, paytable: Paytable, before?: Stage) => number[]}
 */
const refill = (next, { symbols }, before) => {
	const reels = range(5).map((reel) => {
		const kept = before?.board.filter((_, cell) => cell % 5 === reel && !before.removed.includes(cell)) ?? [];
		const strip = symbols.flatMap(({ weights }, symbol) => Array(weights[reel]).fill(symbol));
		return [...range(3 - kept.length).map(() => strip[below(next, strip.length)]), ...kept];
	});
	return range(15).map((cell) => reels[cell % 5][Math.floor(cell / 5)]);
};

/** @type {GameScreen} */
export default {
	assets: new URL(".", import.meta.url),
	goal: "Three alike from the left pay and vanish, and new symbols fall in.",
	terms: () => ({
		Sequence: "A spin, with all the falls that follow it. Bags award free ones.",
		"×1, ×2…": "Each win in a row pays at the next multiplier.",
	}),
	rtp: ({ estimate }) => ["Estimated RTP", estimate?.rtp ?? 0],
	rules: () => [
		tag(
			"p",
			"Three or more alike on a line, from the left, pay and vanish. The rest fall, new symbols drop in, and the multiplier climbs until nothing wins. The Odds tab has the paytable and the lines.",
		),
		tag("p", "A round is decided and paid as it starts, so skipping it or reloading the page loses nothing."),
	],
	odds: (game, stake) => [
		drawPaytable(paytableOf(game), stake),
		game.estimate &&
			tag(
				"p.soft",
				`The return is estimated at ${percent(game.estimate.rtp, 2)} ± ${(game.estimate.uncertainty * 100).toFixed(2)}, from ${count(game.estimate.rounds)} simulated rounds.`,
			),
	],
	frames,
	verb: "Spin",

	draw({ game, round = {}, stake, frame = 0 }) {
		const [paytable, all] = [paytableOf(game), frames(round)];
		const { kind, stage, win, paid } = all[frame] ?? { stage: all.at(-1)?.stage, kind: "done" };
		const bags = range(15).filter((cell) => kind === "award" && paytable.symbols[stage.board[cell]].name === "bag");
		const won = kind === "win" && stage.wins[win];
		const rows = won ? paytable.lines[won.line].slice(0, won.length) : [];
		const falls = round.stages?.filter(({ sequence }) => sequence === stage.sequence).indexOf(stage) ?? 0;
		drawReels(paytable, stage, falls, won ? rows.map((row, reel) => 5 * row + reel) : bags);
		if (won) drawLine(rows, won.line, win);
		listWins(paytable, won ? [stage] : kind === "done" ? (round.stages ?? []) : [], win);
		const sequence = !stage ? "–" : stage.sequence ? `Free ${stage.sequence} of ${paytable.free_sequences}` : "Main";
		const scene = { field: machine, aside, figures: { Sequence: sequence } };
		if (kind === "award")
			return { ...scene, news: `The bags award ${stage.awarded} free sequences.`, tune: TUNES.bonus };
		if (won) {
			const tune = (paid > stake ? TUNES.safe : TUNES.tick).map((note) => note + Math.min(stage.multiplier + win, 12));
			return { ...scene, news: winNews(paytable, stage, win), tune };
		}
		const before = all[frame - 1]?.stage;
		return {
			...scene,
			animate: () => kind === "land" && drop(before?.sequence === stage.sequence ? before.removed : range(15)),
		};
	},

	verify({ stages = [], payout }, next, game) {
		const drawn = stages.every(({ board, sequence }, index) => {
			const before = stages[index - 1];
			return same(board, refill(next, paytableOf(game), before?.sequence === sequence ? before : undefined));
		});
		const sum = stages.reduce((total, stage) => total + stage.payout, 0);
		return [
			check(drawn && stages.length > 0, "The seeds give every symbol that fell.", "The seeds give other symbols."),
			check(sum === payout, "The stages add up to the payout.", "The stages do not add up to the payout."),
			[null, "which lines win, and when free sequences are due."],
			PRIZE_UNCHECKED,
		];
	},
};
