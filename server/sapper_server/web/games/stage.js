// The frame around a game: its figures, its line of news and its buttons.
import { figures } from "../lib/charts.js";
import { $, el, fill, set, update } from "../lib/dom.js";
import { coins, times } from "../lib/format.js";

/** @typedef {[kind: string, label: string, run: (() => unknown) | false | undefined]} Action One with nothing to run is disabled. */

export const readouts = (/** @type {Record<string, string | Node>} */ named) => fill($("readouts"), ...figures(named));

/** @type {(text: string, tone?: string) => void} */
export const say = (text, tone = "") => update(set($("say"), { class: `say ${tone}` }), text, text);

export const show = (/** @type {Element} */ view) => view.isConnected || fill($("field"), view);

/** The buttons stay in place and focusable, so a keyboard never loses its spot. */
export function actions(/** @type {Action[]} */ ...list) {
	const row = $("actions");
	if (row.children.length !== list.length) fill(row, ...list.map(() => el("button")));
	list.forEach(([kind, label, run], index) => {
		const button = set(/** @type {HTMLElement} */ (row.children[index]), { class: kind, "aria-disabled": !run });
		update(button, label, label);
		button.onclick = run || null;
	});
}

/**
 * How a round ended, and the tone to say it in. Only a payout above the stake is a win.
 * @type {(round: Pick<Round, "status" | "stake" | "payout" | "hit" | "stages">) => [string, string]}
 */
export const ending = ({ status, stake, payout, hit, stages }) => {
	if (status === "forfeited") return [`The round was forfeited, and its stake of ${coins(stake)} lost.`, "loss"];
	if (status === "voided" || status === "withdrawn")
		return [`The round was ${status}: your ${coins(stake)} is back.`, ""];
	if (payout > stake) return [`You won ${coins(payout)} (${times(payout / stake)})`, "win"];
	if (payout) return [`Returned ${coins(payout)} of your ${coins(stake)} stake.`, ""];
	if (stages) return ["No win this time.", ""];
	return [`${hit === undefined ? "You slipped" : "A mine"}. You lost ${coins(stake)}.`, "loss"];
};
