// Numbers as people read and type them. Amounts are whole micros.
import { session } from "../session/state.js";
import { tag } from "./dom.js";

export const COIN = 1_000_000;

export const count = (/** @type {number} */ n) => `${n}`.replace(/\B(?=(\d{3})+$)/g, "\u202f");

/** Exact, with two decimals at least. */
export function coins(/** @type {number} */ micros) {
	const digits = `${Math.abs(micros)}`.padStart(7, "0");
	return `${micros < 0 ? "−" : ""}${count(+digits.slice(0, -6))}.${digits.slice(-6).replace(/0{1,4}$/, "")}`;
}

/** Cut to hundredths, for tight places. It never shows more than is paid, nor something as nothing. */
export const cents = (/** @type {number} */ micros) => coins(micros - (micros % 10_000) || micros);

/** Exact, with no needless decimals. */
export const plain = (/** @type {number} */ micros) => coins(micros).replace(/\.00$/, "");

/** Exact, with the digits past the hundredths set small. */
export function amount(/** @type {number} */ micros) {
	const [, large, small] = coins(micros).split(/(.*\.\d\d)/);
	return tag("span", large, small && tag("span.carry", small));
}

/** @type {(share: number, digits?: number) => string} */
export const percent = (share, digits = 1) =>
	`${share > 0 && share < 0.001 ? (share * 100).toPrecision(2) : (share * 100).toFixed(digits)}%`;

/** Only a certainty reads as 0% or 100%. */
export function chanceOf(/** @type {{chance: number, estimated?: boolean}} */ { chance, estimated }) {
	const digits = chance % 1 && (chance < 0.1 || chance > 0.99) ? 1 : 0;
	return `${estimated ? "≈" : ""}${percent(chance < 1 ? Math.min(chance, 0.999) : 1, digits)}`;
}

/** Cut to hundredths, unless that would make a win look even. */
export function times(/** @type {number} */ multiplier) {
	const micros = Math.round(multiplier * COIN);
	return `${(cents(micros) === "1.00" ? coins : cents)(micros)}×`;
}

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const title = (/** @type {string} */ name) => name.charAt(0).toUpperCase() + name.slice(1);

/** A name from a game's code, as words. */
export const spaced = (/** @type {string} */ name) => name.replaceAll("_", " ");

/** A move's name, as a label. */
export const nameOf = (/** @type {string | number} */ name) => title(spaced(`${name}`));

/** @type {(option: Protocol.OptionInfo | undefined, value: number) => string | undefined} */
export const labelOf = (option, value) => option?.labels?.[option.values.indexOf(value)];

/** An option with its value: “3 mines”, “chance 50” or “side over”. @type {(option: [string, number], game?: Partial<Game>) => string} */
export const setting = ([name, value], game) => {
	const label = labelOf(game?.options?.[name], value);
	// In somebody's own game, a last “s” need not make a plural.
	return !label && !game?.source && name.endsWith("s")
		? plural(value, name.slice(0, -1))
		: `${spaced(name)} ${label ?? value}`;
};

/**
 * A game with its options. Where `settings` are given, so is any `source`, and another version's labels are not used.
 * @type {(of: Pick<Round, "game" | "options" | "source" | "settings">, offered?: Game | null) => string}
 */
export const variant = ({ game, options, source, settings }, offered = session.games.get(game)) => {
	const labelled = offered && (!settings || offered.source === source) ? offered : { source };
	return [title(game), ...Object.entries(options).map((option) => setting(option, labelled))].join(" · ");
};

/** All that a round has taken, with any further stakes. */
export const stakedOn = (/** @type {{stake: number, staked?: number}} */ { stake, staked }) => staked ?? stake;

/** What a round did to the wallet. Only a gain is coloured. */
export const net = (/** @type {number} */ micros) =>
	tag(micros > 0 ? "b.good" : "span", micros > 0 && "+", cents(micros));

/** A date and a time of day, from Unix milliseconds. */
export const moment = (/** @type {number} */ ms) =>
	new Date(ms).toLocaleString([], { dateStyle: "short", timeStyle: "short" });

/**
 * Millionths from `2`, `2.50`, `1,5` or `1 000`. Throws what is wrong with anything else, and suggests only what `fits`.
 * @type {(typed: string, fits?: (millionths: number) => boolean) => number}
 */
export const parseAmount = (typed, fits = () => true) => {
	const text = typed.normalize("NFKC").replace(/[\s_]/g, "");
	const either = (/** @type {string[]} */ ...numbers) =>
		numbers.filter((n) => fits(Math.round(+n * COIN))).join(" or ");
	if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(text)) {
		const [whole, rest] = text.split(/[.,]/);
		const meant = either(whole + rest, `${whole}.${rest.endsWith("0") ? rest.slice(0, 2) : `${rest}0`}`);
		throw new Error(`${text} can be read two ways${meant && `: type ${meant}`}.`);
	}
	const match = /^(?=.*\d)(\d{0,9})(?:[.,](\d{0,6}))?$/.exec(text);
	const examples = either("2", "1.50");
	if (!match) throw new Error(`Type a number${examples && `, such as ${examples}`}.`);
	return +(match[1] + (match[2] ?? "").padEnd(6, "0"));
};
