// The mines that a round's words give.
import { range } from "../../lib/dom.js";
import { below } from "../../proof/draw.js";

/** @type {(next: Words, options: Options) => number[]} */
export const minesOf = (next, { cells, mines }) => {
	const left = range(cells);
	return range(mines)
		.flatMap(() => left.splice(below(next, left.length), 1))
		.sort((a, b) => a - b);
};
