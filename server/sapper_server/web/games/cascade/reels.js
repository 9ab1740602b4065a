// The reels, and the line that wins on them.
import { el, fill, isCalm, set, svg, tag, update } from "../../lib/dom.js";
import { range } from "../../lib/lists.js";
import { hue, pictureOf } from "./symbols.js";
import { winList } from "./wins.js";

/** Of a longer ladder of multipliers, those from the one in force. */
const IN_VIEW = 5;
const cells = range(15).map(() => el("div"));
const overlay = svg("svg", { viewBox: "0 0 5 3" });
const multipliers = el("ol.multipliers", { "aria-label": "Multiplier" });
const reels = el("div.reels", { role: "img" }, ...cells, overlay);
export const machine = tag("div.machine", multipliers, reels, winList);

/** `falls` counts the boards before this one in its sequence. @type {(paytable: Paytable, stage: Stage | undefined, falls: number, lit: number[]) => void} */
export const drawReels = (paytable, stage, falls, lit) => {
	const { symbols, ladders } = paytable;
	const board = stage?.board ?? range(15).map((cell) => (cell * (symbols.length % 7 ? 7 : 3)) % symbols.length);
	const names = board.map((symbol) => symbols[symbol].name);
	cells.forEach((cell, index) => {
		update(
			set(cell, { class: lit.includes(index) ? "lit" : null }),
			[names[index], board[index]],
			pictureOf(paytable, board[index]),
		);
	});
	const ladder = stage?.sequence ? ladders.free : ladders.base;
	const now = Math.min(falls, ladder.length - 1);
	const rungs = ladder.map((n, rung) => el("li", { "aria-current": rung === now || null }, `×${n}`));
	update(
		multipliers,
		[ladder, now],
		...rungs.slice(Math.max(0, Math.min(now, ladder.length - IN_VIEW))).slice(0, IN_VIEW),
	);
	set(reels, { "aria-label": [0, 5, 10].map((start) => names.slice(start, start + 5).join(", ")).join("; ") });
	machine.classList.toggle("free", !!stage?.sequence);
	fill(overlay);
};

/** One line at a time, in the colour that it has in the list. @type {(rows: number[], line: number, index: number) => void} */
export const drawLine = (rows, line, index) => {
	const points = [[0.2, rows[0] + 0.5], ...rows.map((row, reel) => [reel + 0.5, row + 0.5])].join(" ");
	const path = svg(
		"g",
		hue(index),
		svg("polyline", { class: "edge", points }),
		svg("polyline", { points }),
		svg("circle", { cx: 0.2, cy: rows[0] + 0.5, r: 0.17 }),
		svg("text", { transform: `translate(.2 ${rows[0] + 0.5}) scale(.01)` }, `${line + 1}`),
	);
	fill(overlay, path);
};

/** Each symbol falls from where it was on the board before, or from above. */
export function drop(/** @type {number[]} */ removed) {
	if (isCalm()) return;
	cells.forEach((cell, index) => {
		const [reel, row] = [index % 5, Math.floor(index / 5)];
		const kept = range(3).filter((row) => !removed.includes(row * 5 + reel));
		const gaps = 3 - kept.length;
		const rows = row < gaps ? gaps : row - kept[row - gaps];
		const timing = { duration: 380, delay: reel * 55, easing: "cubic-bezier(.4, 0, .6, 1.25)" };
		if (rows) cell.animate({ translate: [`0 ${-109 * rows}%`, "0 0"] }, { ...timing, fill: "backwards" });
	});
}
