// The list of wins under the reels.
import { el, set, tag, update } from "../../lib/dom.js";
import { coins } from "../../lib/format.js";
import { sum } from "../../lib/lists.js";
import { change } from "../../session/state.js";
import { hue, pictureOf } from "./symbols.js";

/** `amount` is what it added to the payout, which the ceiling can cut. @typedef {{stage: Stage, win: number, frame: number, amount: number}} Win */

/** There is room for so many, whatever the screen. */
const IN_VIEW = 4;

export const winList = el("ol.wins", { "aria-label": "Wins" });
let unfolded = false;

/** @type {(paytable: Paytable, win: Win, current: number, inspect?: (frame: number) => void) => HTMLElement} */
const chip = (paytable, { stage, win, frame, amount }, current, inspect) => {
	const { line, symbol, length } = stage.wins[win];
	return el(
		"button",
		{
			...hue(win),
			"aria-current": frame === current || null,
			disabled: !inspect || null,
			click: () => inspect?.(frame),
		},
		tag("i", tag("span.unseen", "Line "), `${line + 1}`),
		tag("span.unseen", ": "),
		`${length}`,
		pictureOf(paytable, symbol),
		tag("span.unseen", ` of ${paytable.symbols[symbol].name} `),
		stage.multiplier > 1 && tag("small", `×${stage.multiplier} `),
		tag("b", coins(amount)),
	);
};

/** @type {(state: unknown, buttons: HTMLElement[]) => void} */
const draw = (state, buttons) => {
	const focused = [...winList.children].findIndex((item) => item.contains(document.activeElement));
	set(winList, { class: unfolded ? "wins unfolded" : "wins" });
	update(winList, [state, unfolded], ...buttons.map((button) => tag("li", button)));
	if (focused >= 0) (winList.children[focused] ?? winList).querySelector("button")?.focus();
};

/** The wins of a stage so far, as it plays out. @type {(paytable: Paytable, wins: Win[], current: number) => void} */
export const listWins = (paytable, wins, current) => {
	unfolded = false;
	draw(
		wins,
		wins.slice(-IN_VIEW).map((win) => chip(paytable, win, current)),
	);
};

/**
 * An ended round's largest wins and the sum of the rest, so that what is in view adds up to the payout.
 * Each can be tapped to see its board. @type {(paytable: Paytable, wins: Win[], current: number, inspect: (frame: number) => void) => void}
 */
export const explainWins = (paytable, wins, current, inspect) => {
	const rank = (/** @type {Win} */ win) => (win.frame === current ? Number.MAX_VALUE : win.amount);
	const largest = wins.toSorted((a, b) => rank(b) - rank(a)).slice(0, IN_VIEW - 1);
	unfolded &&= wins.length > IN_VIEW;
	const shown = unfolded || wins.length <= IN_VIEW ? wins : wins.filter((win) => largest.includes(win));
	const rest = wins.filter((win) => !shown.includes(win));
	const fold = (/** @type {boolean} */ open) => {
		unfolded = open;
		change();
	};
	const chips = shown.map((win) =>
		chip(paytable, win, current, (frame) => {
			unfolded = false;
			inspect(frame);
		}),
	);
	const more = el(
		"button.more",
		{ click: () => fold(true) },
		`${rest.length} more `,
		tag("b", coins(sum(rest, ({ amount }) => amount))),
	);
	const less = el("button.more", { click: () => fold(false) }, "Close");
	draw([wins, current], unfolded ? [less, ...chips] : rest.length ? [...chips, more] : chips);
};
