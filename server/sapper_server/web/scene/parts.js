// A scene on the page. All in it is a game's own words, so it only ever becomes text.
import { el, fill, set, tag, update } from "../lib/dom.js";
import { drawCard } from "./cards.js";
import { drawTiles, tileGrid } from "./tiles.js";

/** What the page knows of the move on a tile. @typedef {(move: number, isStill: () => boolean) => Pick<import("./tiles.js").Look, "notes" | "run"> & {waiting: boolean}} Offer */

/** @type {WeakMap<Element, Protocol.Grid>} */
const onShow = new WeakMap();

/** @type {(box: HTMLElement, grid: Protocol.Grid, offer: Offer) => void} */
const drawGrid = (box, grid, offer) => {
	const { tiles, columns, label = "" } = grid;
	if (!box.children.length) fill(box, tag("small"), tag("div", tileGrid("Board")));
	const board = set(/** @type {HTMLElement} */ (box.querySelector(".board")), { "aria-label": label || "Board" });
	onShow.set(box, grid);
	update(box.children[0], label, label);
	set(box, { "--columns": columns, "--rows": Math.ceil(tiles.length / columns) });
	const looks = tiles.map(({ text = "", tone, move }, index) => {
		const isStill = () => onShow.get(box)?.tiles[index]?.move === move;
		const { notes, run, waiting } = move === undefined ? { waiting: false } : offer(move, isStill);
		const bare = !text && tone === "dim" ? "gap" : text === "·" ? "peg" : /^[●⚀-⚅]$/.test(text) ? "loose" : "";
		const plain = move !== undefined || !text ? "covered" : "plain";
		const name = [text || (bare ? "empty" : "covered"), tone, ...(notes ?? [])].filter(Boolean).join(", ");
		return { kind: `${bare || tone || plain}${waiting ? " tapped" : ""}`, text, name, notes, run };
	});
	drawTiles(board, columns, looks);
};

/** Only a card that is new is dealt. @type {(box: HTMLElement, hand: Protocol.Cards) => void} */
const drawHand = (box, { label, cards }) => {
	if (!box.children.length) fill(box, tag("b.toned"), tag("ol"));
	const [name, list] = /** @type {HTMLElement[]} */ ([...box.children]);
	update(name, label, tag("bdi", label));
	set(list, { "aria-label": label, "--cards": cards.length });
	while (list.children.length > cards.length) list.lastElementChild?.remove();
	for (const [index, card] of cards.entries())
		update(list.children[index] ?? list.appendChild(el("li")), card, drawCard(card));
};

/** A scene of nothing but lines such as “Score: 12” sets them as figures. @type {(box: HTMLElement, line: Protocol.Text, alone: boolean) => void} */
const drawLine = (box, { text }, alone) => {
	const [, name, value] = (alone && /^([^:]{1,30}): (.+)$/.exec(text)) || [];
	box.classList.add(name ? "figure" : "toned");
	box.classList.toggle("long", value?.length > 12);
	set(box, { dir: "auto" });
	update(box, [text, alone], ...(name ? [tag("small", name), " ", tag("b", value)] : [text]));
};

/** Each part keeps its element for as long as it is of the same kind. @type {(parent: HTMLElement, scene: Scene, offer: Offer) => void} */
export const drawScene = (parent, scene, offer) => {
	const hands = scene.some(({ kind }) => kind === "cards");
	const alone = scene.every(({ kind }) => kind === "text");
	set(parent, { class: `scene${hands ? " felt" : alone ? " lines" : ""}` });
	while (parent.children.length > scene.length) parent.lastElementChild?.remove();
	for (const [index, part] of scene.entries()) {
		const old = /** @type {HTMLElement | undefined} */ (parent.children[index]);
		const box = old?.dataset.kind === part.kind ? old : el("div", { "data-kind": part.kind });
		if (!old) parent.append(box);
		else if (box !== old) old.replaceWith(box);
		set(box, { class: null, "data-tone": (part.kind !== "grid" && part.tone) || null });
		if (part.kind === "grid") drawGrid(box, part, offer);
		else if (part.kind === "cards") drawHand(box, part);
		else drawLine(box, part, alone);
	}
};
