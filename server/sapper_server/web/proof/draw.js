// From seeds to boards, as docs/fairness.md has it. Nothing here knows what a round pays.
import { range } from "../lib/dom.js";
import { hmac } from "./sha256.js";

const WORD = 2 ** 32;
const SQUARES = [0, 1, 2, 4, 5, 6, 8, 9, 10].map((corner) => 0b110011 << corner);

/** @typedef {() => number} Words */

/** @returns {Words} */
export function words(/** @type {Proof} */ { server_seed, client_seed, nonce }) {
	let block = 0;
	/** @type {number[]} */
	const left = [];
	return () => {
		if (!left.length) left.push(...hmac(server_seed, `${client_seed}:${nonce}:${block++}`));
		return left.splice(0, 1)[0];
	};
}

/** @type {(next: Words, n: number) => number} */
export const below = (next, n) => {
	const product = next() * n;
	return product % WORD < WORD % n ? below(next, n) : Math.floor(product / WORD);
};

/** @type {(mask: number) => number} */
const ones = (mask) => mask && 1 + ones(mask & (mask - 1));

/** @type {number[][]} */
const legal = [];

/**
 * The legal pattern boards that have no mine in these cells, as masks, ascending.
 * @type {(mines: number, safe?: number[]) => number[]}
 */
export const support = (mines, safe = []) => {
	legal[mines] ??= range(1 << 16).filter((b) => ones(b) === mines && SQUARES.every((square) => ones(b & square) !== 3));
	return legal[mines].filter((board) => safe.every((cell) => !((board >> cell) & 1)));
};

/** @type {Record<string, (next: Words, options: Options) => number[]>} */
export const MINES = {
	pattern(next, { mines }) {
		const boards = support(mines);
		const board = boards[below(next, boards.length)];
		return range(16).filter((cell) => (board >> cell) & 1);
	},
	classic(next, { cells, mines }) {
		const left = range(cells);
		return range(mines)
			.flatMap(() => left.splice(below(next, left.length), 1))
			.sort((a, b) => a - b);
	},
};

/**
 * Attempt a step at each of these chances, until one slips.
 * @type {(next: Words, ladder: Ladder, chances: number[]) => {step: number, rain: number, slipped: boolean}}
 */
export const climb = (next, { targets, rain: { bound, tiers, tier_bounds } }, chances) => {
	let rain = 0;
	for (const [step, chance] of chances.entries()) {
		if (next() >= chance * WORD) return { step, rain, slipped: true };
		if (targets[step] + rain < Math.max(...targets) && next() < bound) {
			const word = next();
			rain += tiers[tier_bounds.findIndex((limit) => word < limit)];
		}
	}
	return { step: chances.length, rain, slipped: false };
};

/**
 * The cascade board that follows a stage, or a fresh one.
 * @type {(next: Words, paytable: Paytable, before?: Stage) => number[]}
 */
export const refill = (next, { symbols }, before) => {
	const reels = range(5).map((reel) => {
		const kept = before?.board.filter((_, cell) => cell % 5 === reel && !before.removed.includes(cell)) ?? [];
		const strip = symbols.flatMap(({ weights }, symbol) => Array(weights[reel]).fill(symbol));
		return [...range(3 - kept.length).map(() => strip[below(next, strip.length)]), ...kept];
	});
	return range(15).map((cell) => reels[cell % 5][Math.floor(cell / 5)]);
};
