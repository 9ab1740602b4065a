// The legal boards, and the one that a round's words give.
import { range } from "../../lib/dom.js";
import { below } from "../../proof/draw.js";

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
