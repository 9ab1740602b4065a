// From seeds to draws, as the manual's page on fairness has it.
import { sha256 } from "../client/sapper.js";

export const WORD = 2 ** 32;

const utf8 = (/** @type {string} */ text) => [...new TextEncoder().encode(text)];
const bytes = (/** @type {string} */ hex) => (hex.match(/../g) ?? []).map((pair) => parseInt(pair, 16));

/** @type {(key: string, message: string) => string} */
export const hmac = (key, message) => {
	const short = utf8(key).length > 64 ? bytes(sha256(key)) : utf8(key);
	const padded = (/** @type {number} */ mask) => Array.from({ length: 64 }, (_, i) => (short[i] ?? 0) ^ mask);
	return sha256([...padded(0x5c), ...bytes(sha256([...padded(0x36), ...utf8(message)]))]);
};

/** @returns {Words} */
export function words(/** @type {Proof} */ { server_seed, client_seed }) {
	let block = 0;
	/** @type {string[]} */
	const left = [];
	return () => {
		if (!left.length) left.push(...(hmac(server_seed, `${client_seed}:0:${block++}`).match(/.{8}/g) ?? []));
		return parseInt(left.splice(0, 1)[0], 16);
	};
}

/** @type {(next: Words, n: number) => number} */
export const below = (next, n) => {
	// The product can pass 2⁵³.
	const product = BigInt(next()) * BigInt(n);
	return BigInt.asUintN(32, product) < WORD % n ? below(next, n) : Number(product >> 32n);
};
