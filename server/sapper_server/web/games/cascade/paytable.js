// What each symbol pays, and where the lines run.
import { table } from "../../lib/charts.js";
import { el, svg, tag } from "../../lib/dom.js";
import { coins, count, title } from "../../lib/format.js";
import { range } from "../../lib/lists.js";
import { pictureOf } from "./symbols.js";

/** @type {(rows: number[], index: number) => HTMLElement} */
const picture = (rows, index) => {
	const square = (/** @type {number} */ cell) => {
		const [x, y] = [cell % 5, Math.floor(cell / 5)];
		return svg("rect", { x, y, width: 0.85, height: 0.85, rx: 0.2, class: rows[x] === y ? "on" : null });
	};
	const label = `Line ${index + 1}: ${rows.map((row) => ["top", "middle", "bottom"][row]).join(", ")}`;
	return tag(
		"li",
		svg("svg", { viewBox: "0 0 5 3", role: "img", "aria-label": label }, ...range(15).map(square)),
		`${index + 1}`,
	);
};

/** @type {(paytable: Paytable, stake: number) => HTMLElement} */
export const drawPaytable = (paytable, stake) => {
	const { symbols, lines, ladders, bags_needed, free_sequences, ceiling } = paytable;
	const symbol = (/** @type {string} */ name) =>
		tag(
			"span.symbol",
			pictureOf(
				paytable,
				symbols.findIndex((one) => one.name === name),
			),
			tag("bdi", title(name)),
		);
	const paying = symbols.filter(({ pays }) => pays.length).reverse();
	const rows = paying.map(({ name, pays }) => [
		symbol(name),
		...pays.map((pay) => coins((pay * stake) / lines.length)),
	]);
	const steps = (/** @type {number[]} */ ladder) => ladder.map((n) => `×${n}`).join(", ");
	const notes = [
		[symbol("wild"), "Stands in for any symbol that pays. It never lands on the first reel."],
		[
			symbol("bag"),
			`${bags_needed} or more anywhere award ${free_sequences} free sequences, once a round. Bags pay nothing themselves.`,
		],
		["Multiplier", `Wins in a row pay ${steps(ladders.base)}. In free sequences they pay ${steps(ladders.free)}.`],
		["Ceiling", `A round pays at most ${count(ceiling)}× the stake: ${coins(ceiling * stake)}.`],
	];
	return tag(
		"div.paytable",
		tag("h3", `What a line pays, at a stake of ${coins(stake)}`),
		table(["Symbol", "3 alike", "4 alike", "5 alike"], rows),
		tag("dl", ...notes.flatMap(([term, text]) => [tag("dt", term), tag("dd", text)])),
		tag("h3", `The ${lines.length} lines`),
		el("ol.lines", {}, ...lines.map(picture)),
	);
};
