// Pattern, from its words.
import { prize, ratio } from "../../lib/exact.js";
import { range } from "../../lib/lists.js";
import { below } from "../../proof/draw.js";
import { sweep } from "../mines/rules.js";

const SQUARES = [0, 1, 2, 4, 5, 6, 8, 9, 10].map((corner) => 0b110011 << corner);

/** @type {(mask: number) => number} */
const ones = (mask) => mask && 1 + ones(mask & (mask - 1));

/** @type {number[][]} */
const legal = [];

/**
 * The legal boards that have no mine in these cells, as masks, ascending.
 * @type {(mines: number, safe?: number[]) => number[]}
 */
export const support = (mines, safe = []) => {
	legal[mines] ??= range(1 << 16).filter((b) => ones(b) === mines && SQUARES.every((square) => ones(b & square) !== 3));
	return legal[mines].filter((board) => safe.every((cell) => !((board >> cell) & 1)));
};

/** @type {(next: Words, options: Options) => number[]} */
export const minesOf = (next, { mines }) => {
	const boards = support(mines);
	const board = boards[below(next, boards.length)];
	return range(16).filter((cell) => (board >> cell) & 1);
};

/** @type {Rules} */
export default ({ game: { settings }, options, stake, word }) =>
	sweep(word && minesOf(word, options), (safe) => {
		const size = (/** @type {number[]} */ cells) => BigInt(support(options.mines, cells).length);
		const [kept, outOf] = ratio(settings.rtp);
		const underCap = (/** @type {number} */ cell) =>
			kept * size([]) <= BigInt(Number(settings.cap)) * outOf * size([...safe, cell]);
		return {
			eligible: range(16).filter((cell) => !safe.includes(cell) && underCap(cell)),
			prize: safe.length ? prize(stake, settings.rtp, size([]), size(safe)) : undefined,
			shows: { support: Number(size(safe)) },
		};
	});
