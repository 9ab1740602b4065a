// Cascade's reels, and the showing of a transcript on them, frame by frame.
import { art, el, fill, range, set, svg, tag, update } from "../lib/dom.js";
import { coins, plural } from "../lib/format.js";
import { play } from "../lib/sound.js";
import { ending, readouts, say, show } from "./stage.js";

const FRAME_MS = { land: 750, win: 1100, award: 1800 };
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const cells = range(15).map(() => el("div"));
const lines = svg("svg", { viewBox: "0 0 5 3" });
const multipliers = el("ol.multipliers", { "aria-label": "Multiplier" });
const reels = el("div.reels", { role: "img" }, ...cells, lines);
const machine = tag("div", multipliers, reels);

export const payline = (/** @type {number[]} */ rows) =>
	svg("polyline", { points: rows.map((row, reel) => `${reel + 0.5},${row + 0.5}`).join(" ") });

/** @type {(paytable: Paytable, stage?: Stage, lit?: number[]) => void} */
export const drawReels = ({ symbols, ladders }, stage, lit = []) => {
	const names = range(15).map((cell) => symbols[stage?.board[cell] ?? (cell * 7) % symbols.length].name);
	cells.forEach((cell, index) => {
		update(set(cell, { class: lit.includes(index) ? "lit" : null }), names[index], art(names[index]));
	});
	const ladder = stage?.sequence ? ladders.free : ladders.base;
	const now = stage?.multiplier ?? ladder[0];
	update(multipliers, [ladder, now], ...ladder.map((n) => el("li", { "aria-current": n === now || null }, `×${n}`)));
	set(reels, { "aria-label": [0, 5, 10].map((start) => names.slice(start, start + 5).join(", ")).join("; ") });
	machine.className = stage?.sequence ? "free" : "";
	fill(lines);
	show(machine);
};

/** Each symbol falls from where it was on the board before, or from above. */
function drop(/** @type {number[]} */ removed) {
	cells.forEach((cell, index) => {
		const [reel, row] = [index % 5, Math.floor(index / 5)];
		const kept = range(3).filter((row) => !removed.includes(row * 5 + reel));
		const gaps = 3 - kept.length;
		const rows = row < gaps ? gaps : row - kept[row - gaps];
		const timing = { duration: 380, delay: reel * 55, easing: "cubic-bezier(.4, 0, .6, 1.25)" };
		if (rows) cell.animate({ translate: [`0 ${-109 * rows}%`, "0 0"] }, { ...timing, fill: "backwards" });
	});
}

export class Showing {
	at = 0;
	playing = false;
	#timer = 0;

	/** @param {Paytable} paytable @param {Round} round @param {() => void} changed */
	constructor(paytable, round, changed) {
		this.paytable = paytable;
		this.round = round;
		this.changed = changed;
		let paid = 0;
		this.frames = (round.stages ?? []).flatMap((stage) =>
			/** @type {const} */ (["land", "win", "award"])
				.filter((kind) => ({ land: true, win: stage.wins.length, award: stage.awarded })[kind])
				.map((kind) => {
					paid += kind === "win" ? stage.payout : 0;
					return { kind, stage, paid };
				}),
		);
	}

	/** One place past the last frame is the result. */
	get done() {
		return this.at >= this.frames.length;
	}

	get frame() {
		return this.frames[Math.min(this.at, this.frames.length - 1)];
	}

	/** @type {(at: number, playing: boolean) => void} */
	go(at, playing) {
		this.pause();
		const onward = at >= this.at;
		this.at = at;
		this.playing = playing && !this.done;
		this.#draw();
		if (onward) this.#perform();
		if (this.playing) this.#timer = setTimeout(() => this.go(at + 1, true), FRAME_MS[this.frame.kind]);
		this.changed();
	}

	pause() {
		clearTimeout(this.#timer);
		this.playing = false;
	}

	#draw() {
		const { paytable, round } = this;
		const { stage, paid } = this.frame;
		const kind = this.done ? "done" : this.frame.kind;
		const bags = range(15).filter((cell) => paytable.symbols[stage.board[cell]].name === "bag");
		drawReels(paytable, stage, kind === "win" ? stage.removed : kind === "award" ? bags : []);
		const sequence = stage.sequence ? `Free ${stage.sequence} of ${paytable.free_sequences}` : "Paid";
		readouts({ Stake: coins(round.stake), Sequence: sequence, "Paid so far": coins(paid) });
		if (kind === "done") say(...ending(round));
		else if (kind === "award") say(`The bags award ${stage.awarded} free sequences.`);
		else if (kind === "land") say("");
		else {
			fill(lines, ...stage.wins.map(({ line, length }) => payline(paytable.lines[line].slice(0, length))));
			const names = new Set(stage.wins.map(({ symbol }) => paytable.symbols[symbol].name));
			const what = `${plural(stage.wins.length, "line")} of ${[...names].join(" and ")}`;
			say(`${what} at ×${stage.multiplier}: ${coins(stage.payout)}`);
		}
	}

	#perform() {
		const { kind, stage, paid } = this.frame;
		const ahead = paid > this.round.stake;
		if (this.done) return ahead && play("win");
		if (kind !== "land") return play(kind === "award" ? "rain" : ahead ? "safe" : "tick", stage.multiplier);
		const before = this.frames[this.at - 1]?.stage;
		if (!calm.matches) drop(before?.sequence === stage.sequence ? before.removed : range(15));
	}
}
