// From seeds to draws, as docs/fairness.md has it.
import { hmac } from "./sha256.js";

export const WORD = 2 ** 32;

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
	// The product can pass 2⁵³.
	const product = BigInt(next()) * BigInt(n);
	return BigInt.asUintN(32, product) < WORD % n ? below(next, n) : Number(product >> 32n);
};
