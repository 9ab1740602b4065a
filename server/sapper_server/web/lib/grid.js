// A grid of buttons as one Tab stop, on which the arrows, Home and End move.
import { el } from "./dom.js";

/** Make this button the grid's Tab stop. */
export function makeStop(/** @type {Element} */ button) {
	for (const other of button.parentElement?.children ?? [])
		other.setAttribute("tabindex", other === button ? "0" : "-1");
}

function steer(/** @type {Event} */ event) {
	const grid = /** @type {HTMLElement} */ (event.currentTarget);
	const all = /** @type {HTMLElement[]} */ ([...grid.children]);
	const columns = +grid.style.getPropertyValue("--columns");
	const from = all.indexOf(/** @type {HTMLElement} */ (event.target));
	const column = from % columns;
	const step = {
		ArrowLeft: column && -1,
		ArrowRight: +(column < columns - 1),
		ArrowUp: -columns,
		ArrowDown: columns,
		Home: -column,
		End: columns - 1 - column,
	}[/** @type {KeyboardEvent} */ (event).key];
	if (step === undefined) return;
	event.preventDefault();
	all[from + step]?.focus();
}

/** Its `--columns` must be set. The stop is the button that was last in focus. @type {(kind: string, label: string) => HTMLElement} */
export const buttonGrid = (kind, label) =>
	el(kind, {
		role: "group",
		"aria-label": label,
		keydown: steer,
		focusin: ({ target }) => target instanceof HTMLButtonElement && makeStop(target),
	});

export const gridButtons = (/** @type {number} */ length) =>
	Array.from({ length }, (_, index) => el("button", { tabindex: index ? -1 : 0 }));
