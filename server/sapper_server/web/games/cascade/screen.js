// Cascade: a slot whose wins fall away to make room for more.

import { el, fill, set, tag } from "../../lib/dom.js";
import { coins, count, percent } from "../../lib/format.js";
import { range } from "../../lib/lists.js";
import { assetsOf } from "../../lib/page.js";
import { TUNES } from "../../lib/sound.js";
import { change } from "../../session/state.js";
import { drawPaytable } from "./paytable.js";
import { drawLine, drawReels, drop, machine } from "./reels.js";
import replay, { cellsOf, paytableOf } from "./rules.js";
import { several } from "./symbols.js";
import { explainWins, listWins } from "./wins.js";

const aside = el("a", { target: "_blank", rel: "opener" });

/** The win of an ended round that the player has tapped, by its frame. */
let inspected = { id: "", frame: Infinity };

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

/** @type {GameScreen} */
export default {
	assets: assetsOf(import.meta.url),
	goal: () => "Three alike from the left pay and vanish, and new symbols fall in.",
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

	draw({ game, round = {}, stake, frame }) {
		const [paytable, all, { id = "" }] = [paytableOf(game), frames(round), round];
		const done = frame >= all.length;
		if (!done || inspected.id !== id) inspected = { id, frame: Infinity };
		const at = done ? inspected.frame : frame;
		const { kind, stage, win, paid } = all[at] ?? { stage: all.at(-1)?.stage, kind: "done" };
		const bags = range(15).filter((cell) => kind === "award" && paytable.symbols[stage.board[cell]].name === "bag");
		const won = kind === "win" && stage.wins[win];
		const rows = won ? paytable.lines[won.line].slice(0, won.length) : [];
		const falls = round.stages?.filter(({ sequence }) => sequence === stage.sequence).indexOf(stage) ?? 0;
		drawReels(paytable, stage, falls, won ? cellsOf(paytable, won) : bags);
		if (won) drawLine(rows, won.line, win);
		const wins = all.flatMap(({ kind, stage, win, paid }, frame) =>
			kind === "win" ? [{ stage, win, frame, amount: paid - all[frame - 1].paid }] : [],
		);
		const inspect = (/** @type {number} */ frame) => {
			inspected = { id, frame: frame === at ? Infinity : frame };
			change();
		};
		if (done) explainWins(paytable, wins, at, inspect);
		else
			listWins(
				paytable,
				wins.filter((one) => won && one.stage === stage && one.win <= win),
				at,
			);
		fill(
			set(aside, { href: id ? `review#${id}` : "review" }),
			`Review ${id ? "this spin" : "saved spins"} step by step`,
		);
		const sequence = !stage ? "–" : stage.sequence ? `Free ${stage.sequence} of ${paytable.free_sequences}` : "Main";
		const scene = { field: machine, aside, figures: { Sequence: sequence } };
		if (done) return scene;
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
	replay,
};
