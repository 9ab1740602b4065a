// A grid of tiles: a board, a set of reels or a layout to bet on.
import { art, el, fill, set, svg, tag, update } from "../lib/dom.js";
import { buttonGrid, gridButtons, makeStop } from "../lib/grid.js";

/**
 * `kind` has its classes, and `name` is for a screen reader. The `notes` are a chance and a prize.
 * @typedef {{kind: string, text: string, name: string, notes?: string[], title?: string, run?: (() => unknown) | false}} Look
 */

/** Signs that have a picture. @type {Record<string, string>} */
const PICTURES = { "◆": "gem", "✹": "mine", "✸": "mine", "💣": "mine", "●": "ball" };
const DIE_FACES = "⚀⚁⚂⚃⚄⚅";
/** The places of each face's pips, among nine. */
const PIPS = ["4", "26", "246", "0268", "02468", "023568"];

const die = (/** @type {string} */ pips) =>
	svg(
		"svg",
		{ class: "die", viewBox: "0 0 60 60", "aria-hidden": true },
		svg("rect", { width: 60, height: 60, rx: 11 }),
		...[...pips].map((at) => svg("circle", { cx: 15 + 15 * (+at % 3), cy: 15 + 15 * Math.floor(+at / 3), r: 5.2 })),
	);

function face(/** @type {string} */ text) {
	if (Object.hasOwn(PICTURES, text)) return art(PICTURES[text]);
	if (text.length === 1 && DIE_FACES.includes(text)) return die(PIPS[DIE_FACES.indexOf(text)]);
	const isEmoji = /^\p{Extended_Pictographic}\P{L}{0,6}$/u.test(text) && !/\d/.test(text);
	return el(isEmoji ? "span.face.emoji" : "span.face", { dir: "auto" }, text);
}

export const tileGrid = (/** @type {string} */ label) => buttonGrid("div.board", label);

/** The tiles keep their elements, and with them the focus. @type {(grid: HTMLElement, columns: number, looks: Look[]) => void} */
export const drawTiles = (grid, columns, looks) => {
	const rows = Math.ceil(looks.length / columns);
	if (grid.children.length !== looks.length) fill(grid, ...gridButtons(looks.length));
	const playable = looks.findIndex(({ run }) => run);
	// All text on a grid is of one size, at which its longest word fits.
	const letters = Math.max(1, ...looks.flatMap(({ text }) => text.split(" ").map((word) => [...word].length)));
	set(grid, {
		"--columns": columns,
		"--rows": rows,
		"--letters": letters,
		class: playable < 0 ? "board idle" : "board",
	});
	const buttons = /** @type {HTMLElement[]} */ ([...grid.children]);
	for (const [index, { kind, text, name, notes = [], title = null, run }] of looks.entries()) {
		const button = set(buttons[index], {
			class: `cell ${kind}`,
			"aria-label": `Row ${Math.floor(index / columns) + 1}, column ${(index % columns) + 1}: ${name}`,
			"aria-disabled": !run,
			title,
		});
		const [chance, prize] = notes;
		update(
			button,
			[text, notes],
			text && face(text),
			chance && tag("b", chance),
			prize && " ",
			prize && tag("small", prize),
		);
		button.onclick = run || null;
	}
	if (!grid.contains(document.activeElement) && buttons.length) makeStop(buttons[Math.max(0, playable)]);
};
