// The board of the two mines games, alone or at a table.
import { art, el, fill, range, set, tag, update } from "../lib/dom.js";
import { cents, percent } from "../lib/format.js";
import { load } from "../lib/storage.js";
import { support } from "../proof/draw.js";
import { say, show } from "./stage.js";

/** @typedef {{game: string, options: Options, cells?: Cells, odds?: Odds[], pick?: ((cell: number) => unknown) | false, hint?: string}} View */

const board = el("div.board", { role: "group", "aria-label": "Board", keydown: steer });
const buttons = () => /** @type {HTMLElement[]} */ ([...board.children]);
const WHY = {
	mine: ["Certain mine", "That cell is a mine on every board that is still possible."],
	cap: ["Over the cap", "That cell would take the prize past the game’s cap."],
};

function steer(/** @type {Event} */ event) {
	const all = buttons();
	const side = all.length ** 0.5;
	const from = all.indexOf(/** @type {HTMLElement} */ (event.target));
	const column = from % side;
	const step = {
		ArrowLeft: column && -1,
		ArrowRight: +(column < side - 1),
		ArrowUp: -side,
		ArrowDown: side,
		Home: -column,
		End: side - 1 - column,
	}[/** @type {KeyboardEvent} */ (event).key];
	if (step === undefined) return;
	event.preventDefault();
	all[from + step]?.focus();
}

/** The board is one tab stop: the cell that was last in focus. */
function rove(/** @type {Event} */ event) {
	for (const button of buttons()) button.tabIndex = button === event.target ? 0 : -1;
}

export const focusBoard = () =>
	buttons()
		.find((button) => !button.tabIndex)
		?.focus({ preventScroll: true });

/** @type {(cell: number, view: View) => {kind: string, label: string, face: (Node | string)[], why?: string}} */
const look = (cell, { game, options, cells: { revealed = [], eligible, mines, hit } = {}, odds }) => {
	if (cell === hit) return { kind: "hit", label: "the mine that was hit", face: [art("mine")] };
	if (revealed.includes(cell)) return { kind: "safe", label: "safe", face: [art("gem")] };
	if (mines?.includes(cell)) return { kind: "mine", label: "mine", face: [art("mine")] };
	if (mines) return { kind: "clear", label: "no mine", face: [art("gem")] };
	if (eligible?.length && !eligible.includes(cell)) {
		const certain = game === "pattern" && !support(options.mines, [...revealed, cell]).length;
		const [label, why] = WHY[certain ? "mine" : "cap"];
		return { kind: "barred", label, face: [tag("small", label)], why };
	}
	const row = odds?.find((row) => row.cell === cell);
	if (!row) return { kind: "covered", label: "covered", face: [] };
	const [chance, prize] = [percent(row.chance, row.chance > 0.99 ? 1 : 0), cents(row.quote)];
	const face = load(`hints.${game}`, game === "pattern") ? [tag("b", chance), " ", tag("small", prize)] : [];
	return { kind: "covered", label: `chance and prize ${chance}, ${prize}`, face };
};

export function drawBoard(/** @type {View} */ view) {
	const size = view.options.cells ?? 16;
	const side = size ** 0.5;
	if (board.children.length !== size)
		fill(board, ...range(size).map((cell) => el("button", { tabindex: cell ? -1 : 0, focus: rove })));
	set(board, { "--side": side, class: `board${view.pick ? "" : " idle"}${side > 6 ? " dense" : ""}` });
	buttons().forEach((button, cell) => {
		const { kind, label, face, why } = look(cell, view);
		const pick = kind === "covered" && view.pick;
		const place = `Row ${Math.floor(cell / side) + 1}, column ${(cell % side) + 1}`;
		set(button, {
			class: `cell ${kind}`,
			"aria-label": `${place}: ${label}`,
			"aria-disabled": !pick,
			title: why ?? null,
		});
		update(button, [label, face.length], ...face);
		const hint = why ?? (kind === "covered" && view.hint);
		button.onclick = () => (pick ? pick(cell) : hint && say(hint));
	});
	show(board);
}

/** A small picture of a square board. @type {(label: string, faces: (Node | string | false)[]) => HTMLElement} */
export const miniature = (label, faces) =>
	el(
		"div.board.mini",
		{ "--side": faces.length ** 0.5, role: "img", "aria-label": label },
		...faces.map((f) => tag("i", f)),
	);

/** The lowest and the highest of the next prizes. */
export function nextPrize(/** @type {{quote: number}[]} */ odds) {
	const quotes = odds.map(({ quote }) => quote);
	const ends = new Set([Math.min(...quotes), Math.max(...quotes)].map(cents));
	return !odds.length ? "–" : [...ends].join("–").length > 13 ? `${[...ends][0]}+` : [...ends].join("–");
}
