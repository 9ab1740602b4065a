// The board of the mines games, alone or at a table.
import { art, el, fill, set, tag, update } from "../../lib/dom.js";
import { cents, percent } from "../../lib/format.js";
import { buttonGrid, gridButtons } from "../../lib/grid.js";
import { notify } from "../../lib/notices.js";
import { load, save } from "../../lib/storage.js";

/** @typedef {{size: number, hints: boolean, isCertain?: (cell: number) => boolean}} Kind `hints` is until the player says otherwise. */

const board = buttonGrid("div.board", "Board");
const hints = /** @type {HTMLInputElement} */ (el("input", { type: "checkbox" }));
const aside = tag("label.check", hints, "Show chance and prize on cells");
const buttons = () => /** @type {HTMLElement[]} */ ([...board.children]);
const WHY = {
	mine: ["Certain mine", "That cell is a mine on every board that is still possible."],
	cap: ["Over the cap", "That cell would take the prize past the game’s cap."],
};

/** @type {(cell: number, view: View, kind: Kind) => {kind: string, label: string, face: (Node | string)[], why?: string}} */
const look = (cell, { round: { revealed = [], eligible, mines, hit } = {}, odds }, { isCertain }) => {
	if (cell === hit) return { kind: "hit", label: "the mine that was hit", face: [art("mine")] };
	if (revealed.includes(cell)) return { kind: "safe", label: "safe", face: [art("gem")] };
	if (mines?.includes(cell)) return { kind: "mine", label: "mine", face: [art("mine")] };
	if (mines) return { kind: "clear", label: "no mine", face: [art("gem")] };
	if (eligible?.length && !eligible.includes(cell)) {
		const [label, why] = WHY[isCertain?.(cell) ? "mine" : "cap"];
		return { kind: "barred", label, face: [tag("small", label)], why };
	}
	const row = odds.find((row) => row.cell === cell);
	if (!row) return { kind: "covered", label: "covered", face: [] };
	const [chance, prize] = [percent(row.chance, row.chance > 0.99 && row.chance < 1 ? 1 : 0), cents(row.quote)];
	const face = hints.checked ? [tag("b", chance), " ", tag("small", prize)] : [];
	return { kind: "covered", label: `chance and prize ${chance}, ${prize}`, face };
};

/** @type {(view: View, kind: Kind) => Scene} */
export const drawBoard = (view, of) => {
	const { game, round, move, waiting } = view;
	const side = of.size ** 0.5;
	hints.checked = load(`hints.${game.name}`, of.hints);
	hints.onchange = () => {
		save(`hints.${game.name}`, hints.checked);
		drawBoard(view, of);
	};
	if (board.children.length !== of.size) fill(board, ...gridButtons(of.size));
	set(board, { "--columns": side, class: `board${move ? "" : " idle"}${side > 6 ? " dense" : ""}` });
	buttons().forEach((button, cell) => {
		const { kind, label, face, why } = look(cell, view, of);
		const pick = kind === "covered" && move;
		set(button, {
			class: `cell ${kind}${pick && waiting.includes(cell) ? " tapped" : ""}`,
			"aria-label": `Row ${Math.floor(cell / side) + 1}, column ${(cell % side) + 1}: ${label}`,
			"aria-disabled": !pick,
			title: why ?? null,
		});
		update(button, [label, face.length], ...face);
		const hint = why ?? (!round && "Stake first, with the yellow button.");
		button.onclick = () => (pick ? pick(cell) : hint && notify(hint));
	});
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
		"div.board.mini",
		{ "--columns": faces.length ** 0.5, role: "img", "aria-label": label },
		...faces.map((f) => tag("i", f)),
	);
