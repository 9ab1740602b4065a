// Classic, from its words.
import { ratio } from "../../lib/exact.js";
import { range } from "../../lib/lists.js";
import { below } from "../../proof/draw.js";
import { sweep } from "../mines/rules.js";

/** @type {(next: Words, options: Options) => number[]} */
export const minesOf = (next, { cells, mines }) => {
	const left = range(cells);
	return range(Math.min(mines, cells))
		.flatMap(() => left.splice(below(next, left.length), 1))
		.sort((a, b) => a - b);
};

/** The exact multiplier after so many safe cells, above and below the line. @type {(settings: Settings, options: Options, safe: number) => bigint[]} */
const multiplier = ({ rake, rake_per }, { cells, mines }, safe) => {
	const [taken, outOf] = ratio(rake);
	const rakes = BigInt(rake_per === "reveal" ? safe : Math.min(safe, 1));
	const ways = (/** @type {number} */ from) => range(safe).reduce((product, step) => product * BigInt(from - step), 1n);
	return [(outOf - taken) ** rakes * ways(cells), outOf ** rakes * ways(cells - mines)];
};

/** @type {Rules} */
export default ({ game: { settings }, options, stake, word }) =>
	sweep(word && minesOf(word, options), (safe) => {
		const [[above, under], [nextAbove, nextUnder]] = [0, 1].map((more) =>
			multiplier(settings, options, safe.length + more),
		);
		const goesOn = nextAbove <= BigInt(Number(settings.cap)) * nextUnder;
		return {
			eligible: range(goesOn ? options.cells : 0).filter((cell) => !safe.includes(cell)),
			prize: Number((BigInt(stake) * above) / under),
			shows: {},
		};
	});
