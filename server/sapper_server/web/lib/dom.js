// Building the page. Strings always become text, never markup.

/** @typedef {Record<string, string | number | boolean | null | ((event: Event) => unknown)>} Attributes */

export const $ = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ ($(id));
export const dialog = (/** @type {string} */ id) => /** @type {HTMLDialogElement} */ ($(id));

/** @type {(parent: Element, ...children: Child[]) => void} */
export const fill = (parent, ...children) => parent.replaceChildren(...children.flatMap((child) => child || []));

/** @type {<T extends HTMLElement | SVGElement>(node: T, attributes: Attributes) => T} */
export const set = (node, attributes) => {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") node.addEventListener(name, value);
		else if (name.startsWith("--")) node.style.setProperty(name, `${value}`);
		else if (value === null) node.removeAttribute(name);
		else node.setAttribute(name, `${value}`);
	}
	return node;
};

/**
 * `el("p.soft", {click: handler}, "text")`. Functions become listeners, and `--names` CSS variables.
 * @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement}
 */
export const el = (tag, attributes = {}, ...children) => {
	const [name, ...classes] = tag.split(".");
	const node = set(document.createElement(name), { class: classes.join(" ") || null, ...attributes });
	fill(node, ...children);
	return node;
};

/** @type {(tag: string, ...children: Child[]) => HTMLElement} */
export const tag = (name, ...children) => el(name, {}, ...children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (name, attributes, ...children) => {
	const node = set(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
	fill(node, ...children);
	return node;
};

export const art = (/** @type {string} */ name) =>
	svg("svg", { "aria-hidden": true }, svg("use", { href: `#art-${name}` }));

/** @type {(label: string, click: () => unknown, attributes?: Attributes) => HTMLElement} */
export const button = (label, click, attributes) => el("button", { type: "button", click, ...attributes }, label);

/** @type {(value: number | string, label: string, selected?: boolean) => HTMLElement} */
export const choice = (value, label, selected) => el("option", { value, selected: selected || null }, label);

/** A figure that shrinks to fit its container, and never wraps. */
export function fitted(/** @type {Child} */ figure) {
	const node = tag("span.fitted", figure);
	return set(node, { "--letters": node.textContent.length || 1 });
}

/** Put an element in its place, unless it is there: moving it would drop the focus. @type {(parent: Element, child?: Element) => void} */
export const mount = (parent, child) => {
	if (parent.firstElementChild !== child) fill(parent, child);
};

const drawn = new WeakMap();

/**
 * Fill only if `state` has changed, so that focus stays, animations don't restart and nothing is read out twice.
 * @type {(parent: Element, state: unknown, ...children: Child[]) => void}
 */
export const update = (parent, state, ...children) => {
	const key = JSON.stringify(state);
	if (drawn.get(parent) !== key) fill(parent, ...children);
	drawn.set(parent, key);
};

/** Whether the player has asked for less motion. */
export const isCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Plain HTTP has no clipboard, so there the text is offered for copying by hand. */
export async function copy(/** @type {string} */ text) {
	try {
		await navigator.clipboard.writeText(text);
		return true;
	} catch {
		prompt("Copy this:", text);
		return false;
	}
}
