// Numbers as people read and type them. Amounts are whole micros.
import { tag } from "./dom.js";

export const COIN = 1_000_000;

export const count = (/** @type {number} */ n) => `${n}`.replace(/\B(?=(\d{3})+$)/g, "\u202f");

/** Exact, with two decimals at least. */
export function coins(/** @type {number} */ micros) {
	const digits = `${Math.abs(micros)}`.padStart(7, "0");
	return `${micros < 0 ? "−" : ""}${count(+digits.slice(0, -6))}.${digits.slice(-6).replace(/0{1,4}$/, "")}`;
}

/** Cut to hundredths, for tight places. It never shows more than is paid. */
export const cents = (/** @type {number} */ micros) => coins(micros - (micros % 10_000));

/** Exact, with the digits past the hundredths set small. */
export function amount(/** @type {number} */ micros) {
	const [, large, small] = coins(micros).split(/(.*\.\d\d)/);
	return tag("span", large, small && tag("span.carry", small));
}

/** @type {(share: number, digits?: number) => string} */
export const percent = (share, digits = 1) =>
	`${share > 0 && share < 0.001 ? (share * 100).toPrecision(2) : (share * 100).toFixed(digits)}%`;

export const times = (/** @type {number} */ multiplier) => `${cents(Math.round(multiplier * COIN))}×`;

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const title = (/** @type {string} */ name) => name[0].toUpperCase() + name.slice(1);

/** @type {(of: {game: string, options: Options}) => string} */
export const variant = ({ game, options: { cells, mines } }) =>
	[title(game), cells && `${cells ** 0.5}×${cells ** 0.5}`, mines && plural(mines, "mine")].filter(Boolean).join(" · ");

/** A name, kept apart from the text around it whatever its script. */
export const who = (/** @type {{id?: string, name?: string | null}} */ { id, name }) =>
	tag("bdi", name ?? `Guest ${id?.slice(0, 4) ?? ""}`);

/** What a round did to the wallet. Only a gain is coloured. */
export const net = (/** @type {number} */ micros) =>
	tag(micros > 0 ? "b.good" : "span", micros > 0 && "+", cents(micros));

/** Millionths from `2`, `2.50`, `1,5` or `1 000`. Throws what is wrong with anything else. */
export function parseAmount(/** @type {string} */ typed) {
	const text = typed.normalize("NFKC").replace(/[\s_]/g, "");
	if (/^[1-9]\d{0,2},\d{3}$/.test(text)) throw new Error(`${text} can be read two ways: leave out the comma.`);
	const match = /^(?=.*\d)(\d{0,9})(?:[.,](\d{0,6}))?$/.exec(text);
	if (!match) throw new Error("Type a number, such as 2 or 1.50.");
	return +(match[1] + (match[2] ?? "").padEnd(6, "0"));
}

export const reason = (/** @type {unknown} */ error) => title(error instanceof Error ? error.message : `${error}`);
