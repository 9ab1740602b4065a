// SHA-256 and its HMAC. Browsers keep `crypto.subtle` from plain-HTTP pages, so Verify can't lean on it.
import { range } from "../lib/dom.js";

const PRIMES = range(312).filter((n) => n > 1 && range(n).every((d) => d < 2 || n % d));
const fraction = (/** @type {number} */ root) => ((root % 1) * 2 ** 32) | 0;
const START = PRIMES.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));
const ROUNDS = PRIMES.map((prime) => fraction(Math.cbrt(prime)));

/** @type {(x: number, n: number) => number} */
const turn = (x, n) => (x >>> n) | (x << (32 - n));
const utf8 = (/** @type {string} */ text) => [...new TextEncoder().encode(text)];
const bytes = (/** @type {number[]} */ words) => words.flatMap((word) => [24, 16, 8, 0].map((n) => (word >>> n) & 255));

/** The digest, as eight words. */
function digest(/** @type {number[]} */ message) {
	const padding = Array((55 - message.length) & 63).fill(0);
	const data = new DataView(Uint8Array.from([...message, 128, ...padding, ...bytes([0, message.length * 8])]).buffer);
	let state = START;
	for (let block = 0; block < data.byteLength; block += 64) {
		const w = range(16).map((i) => data.getInt32(block + 4 * i));
		let [a, b, c, d, e, f, g, h] = state;
		for (let i = 0; i < 64; i++) {
			const [x, y] = [w[i + 1], w[i + 14]];
			w.push((w[i] + (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + w[i + 9] + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10))) | 0);
			const t = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[i] + w[i];
			const u = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
			[a, b, c, d, e, f, g, h] = [(t + u) | 0, a, b, c, (d + t) | 0, e, f, g];
		}
		state = [a, b, c, d, e, f, g, h].map((word, i) => (word + state[i]) >>> 0);
	}
	return state;
}

export const hex = (/** @type {number[]} */ words) => words.map((word) => word.toString(16).padStart(8, "0")).join("");
export const sha256 = (/** @type {string} */ text) => hex(digest(utf8(text)));

/** @type {(key: string, message: string) => number[]} */
export const hmac = (key, message) => {
	const short = utf8(key).length > 64 ? bytes(digest(utf8(key))) : utf8(key);
	const padded = (/** @type {number} */ mask) => range(64).map((i) => (short[i] ?? 0) ^ mask);
	return digest([...padded(0x5c), ...bytes(digest([...padded(0x36), ...utf8(message)]))]);
};
