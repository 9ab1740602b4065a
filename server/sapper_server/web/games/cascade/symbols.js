// A symbol's picture. An operator's paytable may have symbols that we have none for.
import { art, svg } from "../../lib/dom.js";

const DRAWN = ["flag", "shovel", "pickaxe", "helmet", "lantern", "emerald", "ruby", "diamond", "wild", "bag"];

/** By the golden angle, so that each colour is far from those before it. */
export const hue = (/** @type {number} */ index) => ({ "--hue": 85 + index * 137.5 });

/** What follows a count. Only our own names are known to take a plural. */
export const several = (/** @type {string} */ name) =>
	DRAWN.includes(name) ? `${name.replace(/y$/, "ie")}s` : `of ${name}`;

/** One without artwork is a token with the start of its name, or with its number if another starts alike. @type {(paytable: Paytable, symbol: number) => SVGElement} */
export const pictureOf = ({ symbols }, symbol) => {
	if (DRAWN.includes(symbols[symbol].name)) return art(symbols[symbol].name);
	const starts = symbols.map(({ name }) => [...name.trim()].slice(0, 3).join("").toUpperCase());
	const text = starts.filter((start) => start === starts[symbol]).length > 1 ? `#${symbol + 1}` : starts[symbol];
	return svg(
		"svg",
		{ class: "token", viewBox: "0 0 64 64", "aria-hidden": true, ...hue(symbol) },
		svg("circle", { cx: 32, cy: 32, r: 29 }),
		svg("text", { x: 32, y: 32, "font-size": text.length > 2 ? 20 : 28 }, text),
	);
};
