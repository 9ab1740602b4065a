// Bars, a gauge and a table of figures.
import { el, fitted, svg, tag } from "./dom.js";
import { cents, count, percent, times } from "./format.js";
import { range } from "./lists.js";

/**
 * One bar a step. Values that span more than a factor of 30 get a log scale.
 * @type {(caption: string, kind: string, values: number[], format: (value: number) => string) => HTMLElement}
 */
export const bars = (caption, kind, values, format) => {
	const [low, high] = [Math.min(...values.filter(Boolean)), Math.max(...values)];
	const log = kind === "prize" && high > 1 && high / low > 30;
	const top = kind === "chance" ? 1 : log ? 10 ** Math.ceil(Math.log10(high)) : Math.ceil(high) || 1;
	const y = (/** @type {number} */ value) => 140 - 128 * (log ? Math.log(value * 2) / Math.log(top * 2) : value / top);
	const ticks = log ? range(Math.round(Math.log10(top)) + 1).map((power) => 10 ** power) : [0, top / 2, top];
	const labels = ticks.map((tick) => format(tick).replace(/\.0+(?=\D)/, ""));
	const left = 12 + 7 * Math.max(...labels.map(({ length }) => length));
	const width = (314 - left) / Math.max(values.length, 4);
	const marks = ticks.flatMap((tick, index) => [
		svg("path", { d: `M${left} ${y(tick)}H320` }),
		svg("text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, labels[index]),
	]);
	values.forEach((value, index) => {
		const height = Math.max(1, 140 - y(value));
		const box = { x: left + width * (index + 0.12), y: 140 - height, width: width * 0.76, height, rx: 2 };
		marks.push(svg("rect", box, svg("title", {}, `${index + 1}: ${format(value)}`)));
		if (index % Math.ceil(values.length / 13) === 0)
			marks.push(svg("text", { x: left + width * (index + 0.5), y: 155, "text-anchor": "middle" }, `${index + 1}`));
	});
	const label = `${caption}: from ${format(values[0])} to ${format(values[values.length - 1])}`;
	const chart = svg(
		"svg",
		{ class: `chart ${kind}`, viewBox: "0 0 320 160", role: "img", "aria-label": label },
		...marks,
	);
	return tag("figure", tag("figcaption", tag("b", caption), log && tag("small", " log scale")), chart);
};

/**
 * A value as a dot, against a band around what was expected. The text beside it gives the figures.
 * @type {(value: number, expected: number, band: number[]) => HTMLElement}
 */
export const gauge = (value, expected, [low, high]) => {
	const reach = 1.25 * Math.max(expected - low, high - expected, Math.abs(value - expected), 1e-6);
	const at = (/** @type {number} */ share) => ({ "--from": `${50 + (50 * (share - expected)) / reach}%` });
	const band = el("i", { ...at(low), "--width": `${(50 * (high - low)) / reach}%` });
	return tag("div.gauge", band, el("i.expected", at(expected)), el("i.value", at(value)));
};

/** @type {(heads: string[], rows: (string | Node)[][]) => HTMLElement} */
export const table = (heads, rows) =>
	tag(
		"table",
		tag("tr", ...heads.map((head) => tag("th", head))),
		...rows.map((row) => tag("tr", ...row.map((cell) => tag("td", cell)))),
	);

/** Largest first, with any that was just `paid` marked. @type {(prizes: Protocol.Prize[], paid?: number) => HTMLElement} */
export const prizeTable = (prizes, paid) => {
	const rare = (/** @type {number} */ chance) => `1 in ${count(Math.round(1 / chance))}`;
	const rows = prizes.toReversed().map(({ payout, multiplier, chance }) => {
		const cells = [
			payout ? times(multiplier) : "Nothing",
			cents(payout),
			chance < 0.001 ? rare(chance) : percent(chance),
		];
		return cells.map((cell) => (payout === paid ? tag("mark", cell) : cell));
	});
	return el(
		"div.prizes",
		{ tabindex: 0, role: "group", "aria-label": "Prizes" },
		table(["Pays", "Prize", "Chance"], rows),
	);
};

/** The entries of a `<dl>`. */
export const figures = (/** @type {Record<string, Child>} */ named) =>
	Object.entries(named).map(([name, value]) => tag("div", tag("dt", name), tag("dd", fitted(value))));
