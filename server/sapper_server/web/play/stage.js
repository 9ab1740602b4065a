// The frame around a game: its figures, its line of news and its buttons.
import { figures } from "../lib/charts.js";
import { $, el, fill, fitted, mount, set, tag, update } from "../lib/dom.js";
import { cents, coins, times } from "../lib/format.js";
import { play, TUNES } from "../lib/sound.js";

/** @type {(scene: Scene, more?: Record<string, Child>) => void} */
export const drawScene = (scene, more) => {
	$("stage").onkeydown = (event) => {
		const run = scene.keys?.[event.key];
		if (!run || event.altKey || event.ctrlKey || event.metaKey) return;
		event.preventDefault();
		if (!event.repeat) run();
	};
	mount($("field"), scene.field);
	mount($("aside"), scene.aside);
	// The screen's figures come first, and win over the page's.
	const readouts = figures({ ...scene.figures, ...more, ...scene.figures });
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
export function nextPrize(/** @type {{quote: number}[]} */ odds) {
	const quotes = odds.map(({ quote }) => quote).filter(Boolean);
	const ends = [...new Set([Math.min(...quotes), Math.max(...quotes)].map(cents))];
	return !quotes.length ? "–" : ends.join("–").length > 13 && ends[1] ? `${ends[0]}+` : ends.join("–");
}

/**
 * How a round ended, and the tone to say it in. Only a payout above the stake is a win.
 * @type {(round: Pick<Round, "status" | "stake" | "payout">, screen?: GameScreen) => [string, Tone]}
 */
export const ending = ({ status, stake, payout }, screen) => {
	if (status === "forfeited") return [`The round was forfeited, and its stake of ${coins(stake)} lost.`, "loss"];
	if (status === "voided") return [`The server called the round off: your ${coins(stake)} is back.`, ""];
	if (status === "withdrawn" || payout === stake) return [`Your ${coins(stake)} is back.`, ""];
	if (payout > stake) return [`You won ${coins(payout)} (${times(payout / stake)}).`, "win"];
	if (payout) return [`Returned ${coins(payout)} of your ${coins(stake)} stake.`, ""];
	if (screen?.frames) return ["No win this time.", ""];
	return [`${screen?.loss ? `${screen.loss}. ` : ""}You lost ${coins(stake)}.`, "loss"];
};

export const playEnding = (/** @type {Round} */ round) => play(TUNES[ending(round)[1] || "tick"]);
