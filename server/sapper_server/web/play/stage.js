// The frame around a game: its figures, its line of news and its buttons.
import { figures } from "../lib/charts.js";
import { $, el, fill, fitted, mount, set, tag, update } from "../lib/dom.js";
import { cents } from "../lib/format.js";

/** @type {(drawing: Drawing, more?: Record<string, Child>) => void} */
export const drawField = (drawing, more) => {
	$("stage").onkeydown = (event) => {
		const run = drawing.keys?.[event.key];
		if (!run || event.altKey || event.ctrlKey || event.metaKey) return;
		event.preventDefault();
		if (!event.repeat) run();
	};
	mount($("field"), drawing.field);
	mount($("aside"), drawing.aside);
	// The screen's figures come first, and win over the page's.
	const readouts = figures({ ...drawing.figures, ...more, ...drawing.figures });
	update(
		$("readouts"),
		readouts.map(({ textContent }) => textContent),
		...readouts,
	);
};

/** @type {(words: Child | Child[], tone?: Tone) => void} */
export const say = (words, tone = "") => {
	const line = tag("span", ...[words].flat());
	update(set($("say"), { class: `say ${tone}` }), line.textContent, line);
};

/** The button stays in place and focusable, so a keyboard never loses its spot. @type {(button: HTMLElement, action: Action) => void} */
export const drawButton = (button, { label, note, kind = "", chosen, run }) => {
	set(button, { class: kind, "aria-disabled": !run, "aria-pressed": chosen || null });
	update(button, [label, note], label, note && " ", note && tag("small", fitted(note)));
	button.onclick = run ? () => run() : null;
};

/** The buttons that stake nothing. The one that does has a place of its own, so no tap meant for these can land on it. */
export function drawButtons(/** @type {Action[]} */ ...actions) {
	const row = $("moves");
	if (row.children.length !== actions.length) fill(row, ...actions.map(() => el("button")));
	for (const [index, action] of actions.entries()) drawButton(/** @type {HTMLElement} */ (row.children[index]), action);
}

/** The lowest and the highest of the next prizes. A move after which there is no banking has none. */
export function nextPrize(/** @type {{quote?: number}[]} */ odds) {
	const quotes = odds.flatMap(({ quote }) => quote || []);
	const ends = [...new Set([Math.min(...quotes), Math.max(...quotes)].map(cents))];
	return !quotes.length ? "–" : ends.join("–").length > 13 && ends[1] ? `${ends[0]}+` : ends.join("–");
}

/** The second tap of a double tap comes sooner than this, and nobody has read a new card by then. */
const UNSEEN_MS = 350;
let shownAt = -Infinity;

/** Note that what the player must choose on has just changed. */
export function markNews() {
	shownAt = performance.now();
}

export const isSeen = () => performance.now() - shownAt >= UNSEEN_MS;
