// A field for each of a game's options: a list, or a number field where the values are many.
import { choice, el, fill, set, tag } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";

const LONGEST_LIST = 30;

/** @typedef {{value: number, label: string}} Value */

/** @type {(values: Value[], now: number, pick: (value: number) => void) => HTMLElement} */
const list = (values, now, pick) => {
	const select = tag("select", ...values.map(({ value, label }) => choice(value, label, value === now)));
	select.onchange = () => pick(+(/** @type {HTMLSelectElement} */ (select).value));
	return select;
};

/** What is typed is the number in a value's label. @type {(input: HTMLInputElement, name: string, values: Value[], now: number, pick: (value: number) => void) => HTMLElement} */
const numberField = (input, name, values, now, pick) => {
	const numbers = values.map(({ label }) => parseFloat(label));
	const sorted = numbers.toSorted((a, b) => a - b);
	const [min, max, gap] = [sorted[0], sorted[sorted.length - 1], +(sorted[1] - sorted[0]).toPrecision(9)];
	const even = Math.abs(min + gap * (sorted.length - 1) - max) < gap / 2;
	const number = numbers[values.findIndex(({ value }) => value === now)];
	set(input, { type: "number", required: "", min, max, step: even ? gap : "any" });
	if (input !== document.activeElement) input.valueAsNumber = number;
	input.oninput = () => {
		const typed = input.valueAsNumber;
		const near = [sorted.findLast((n) => n < typed), sorted.find((n) => n > typed)];
		const hint = near.includes(undefined) ? "" : `, such as ${near.join(" or ")}`;
		const found = values[numbers.indexOf(typed)];
		input.setCustomValidity(found ? "" : `${nameOf(name)} is ${min} to ${max}${hint}.`);
		set(input, { "aria-invalid": !found });
		pick(found?.value ?? now);
	};
	return input;
};

/** What is wrong with a number that was typed, if anything. */
export const optionFault = (/** @type {HTMLElement} */ parent) =>
	[...parent.querySelectorAll("input")].find((input) => input.validity.customError)?.validationMessage;

/**
 * Returns the options in force: the nearest to those asked for.
 * @type {(parent: HTMLElement, of: {game: Game, screen: GameScreen}, asked: Options, changed: (options: Options) => void) => Options}
 */
export const optionFields = (parent, { game, screen }, asked, changed) => {
	/** @type {Options} */
	const options = {};
	const entries = Object.entries(game.options);
	const identity = `${game.name} ${game.source} ${Object.keys(game.options)}`;
	if (parent.dataset.of !== identity || parent.children.length !== entries.length)
		fill(parent, ...entries.map(([name]) => tag("label", nameOf(name), tag("span"))));
	parent.dataset.of = identity;
	for (const [index, [name, option]] of entries.entries()) {
		const values = option.values.flatMap((value, place) => {
			const label = screen.label?.(name, value, options) ?? option.labels?.[place] ?? `${value}`;
			return label ? [{ value, label }] : [];
		});
		const aim = asked[name] ?? option.default;
		const nearest = values.find(({ value }) => value === aim) ?? values.findLast(({ value }) => value < aim);
		options[name] = nearest?.value ?? option.default;
		const pick = (/** @type {number} */ value) => changed({ ...options, [name]: value });
		const old = /** @type {HTMLElement} */ (parent.children[index].lastElementChild);
		const focused = old === document.activeElement;
		// Labels that are not all numbers of their own can only be listed.
		const numbers = new Set(values.map(({ label }) => parseFloat(label)));
		const typed = values.length > LONGEST_LIST && numbers.size === values.length && !numbers.has(NaN);
		// The field that is being typed in stays, and so does its caret.
		const input = /** @type {HTMLInputElement} */ (focused && old instanceof HTMLInputElement ? old : el("input"));
		const field = typed ? numberField(input, name, values, options[name], pick) : list(values, options[name], pick);
		if (field !== old) old.replaceWith(field);
		if (focused) field.focus();
	}
	return options;
};
