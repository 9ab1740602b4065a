// The board of the mines games, alone or at a table.
import { el, tag } from "../../lib/dom.js";
import { cents, chanceOf } from "../../lib/format.js";
import { range } from "../../lib/lists.js";
import { notify } from "../../lib/notices.js";
import { load, save } from "../../lib/storage.js";
import { sceneAssets } from "../../scene/assets.js";
import { drawTiles, tileGrid } from "../../scene/tiles.js";

/** @typedef {{size: number, hints: boolean, isCertain?: (cell: number) => boolean}} Kind `hints` is until the player says otherwise. */

export const assets = [...sceneAssets, new URL("style.css", import.meta.url)];

const board = tileGrid("Board");
const hints = /** @type {HTMLInputElement} */ (el("input", { type: "checkbox" }));
const aside = tag("label.check", hints, "Show chance and prize on cells");
const BARRED = {
	mine: { text: "Certain mine", title: "That cell is a mine on every board that is still possible." },
	cap: { text: "Over the cap", title: "That cell would take the prize past the game’s cap." },
};

/** @type {(cell: number, view: View, kind: Kind) => import("../../scene/tiles.js").Look} */
const look = (cell, { round: { revealed = [], eligible, mines, hit } = {}, odds, move, waiting }, { isCertain }) => {
	if (cell === hit) return { kind: "hit", name: "the mine that was hit", text: "✹" };
	if (revealed.includes(cell)) return { kind: "safe", name: "safe", text: "◆" };
	if (mines?.includes(cell)) return { kind: "mine", name: "mine", text: "✹" };
	if (mines) return { kind: "clear", name: "no mine", text: "◆" };
	if (eligible?.length && !eligible.includes(cell)) {
		const barred = BARRED[isCertain?.(cell) ? "mine" : "cap"];
		return { kind: "barred", name: barred.text, ...barred };
	}
	const row = odds.find((row) => row.cell === cell);
	const notes = row ? [chanceOf(row), cents(row.quote ?? 0)] : [];
	return {
		kind: move && waiting.includes(cell) ? "covered tapped" : "covered",
		name: row ? `chance and prize ${notes.join(", ")}` : "covered",
		text: "",
		notes: hints.checked ? notes : [],
		// A cell is the same cell, whatever the one before it turns out to hold.
		run: move && (() => move(cell, () => true)),
	};
};

/** @type {(view: View, kind: Kind) => Drawing} */
export const drawBoard = (view, of) => {
	const { game, round } = view;
	hints.checked = load(`hints.${game.name}`, of.hints);
	hints.onchange = () => {
		save(`hints.${game.name}`, hints.checked);
		drawBoard(view, of);
	};
	drawTiles(
		board,
		of.size ** 0.5,
		range(of.size).map((cell) => look(cell, view, of)),
	);
	board.onclick = ({ target }) => {
		const hint =
			/** @type {Element} */ (target).closest("button")?.title || (!round && "Stake first, with the yellow button.");
		if (hint) notify(hint);
	};
	const begun = !!round?.revealed?.length;
	const first = hints.checked
		? "Pick a cell. Each shows its chance of being safe, and the prize if it is."
		: "Pick a cell.";
	const news = begun && round.status === "open" ? "Safe." : undefined;
	return { field: board, aside, news, prompt: begun ? "Pick another cell, or bank." : first };
};

/** A small picture of a square board. @type {(label: string, faces: Child[]) => HTMLElement} */
export const miniature = (label, faces) =>
	el(
		"div.mini",
		{ "--columns": faces.length ** 0.5, role: "img", "aria-label": label },
		...faces.map((f) => tag("i", f)),
	);

/** The cells that a way reveals, in order. */
export function routeOf(/** @type {Way} */ { policy }) {
	const [picker, stop] = policy.split(":");
	return picker.startsWith("order=") ? picker.slice(6).split(",").map(Number) : range(Number(stop) || 0);
}
