// Hi-Lo: is the next card higher or lower? A round's draws are its cards.

import { table } from "../../lib/charts.js";
import { art, el, set, tag, update } from "../../lib/dom.js";
import { prize, share } from "../../lib/exact.js";
import { cents, count, percent } from "../../lib/format.js";
import { buttonGrid, gridButtons, makeStop } from "../../lib/grid.js";
import { notify } from "../../lib/notices.js";
import { assetsOf } from "../../lib/page.js";
import { sceneAssets } from "../../scene/assets.js";
import { cardName, drawCard } from "../../scene/cards.js";
import replay, { isRight, RANKS, rankOf, textOf, winners } from "./rules.js";

const MOVES = ["Higher", "Lower"];
const TUNES = {
	deal: [10, -2],
	right: [
		[3, 7, 12],
		[12, 7, 3],
	],
	wrong: [-2, -8, -20],
};
/** The earlier cards that there is room for. */
const IN_VIEW = 5;

const earlier = el("ol.earlier", { "aria-label": "Earlier cards" });
const dealt = tag("div.dealt");
const guesses = set(buttonGrid("div.guesses", "Guesses"), { "--columns": 1 });
const buttons = gridButtons(2);
const ranks = el("ol.ranks", { "aria-hidden": true }, ...RANKS.map((rank) => tag("li", rank)));
const felt = tag(
	"div.felt.hilo",
	earlier,
	dealt,
	tag("div.choose", guesses, tag("small", "An equal rank loses")),
	ranks,
);
guesses.append(...buttons);

const face = (/** @type {number | undefined} */ card) => drawCard(card === undefined ? null : textOf(card));

function drawCards(/** @type {Partial<Round>} */ { id, draws: cards = [], moves = [], status }) {
	const card = cards.at(-1);
	const past = cards.slice(0, -1).map((card, index) => {
		const right = isRight(card, moves[index], cards[index + 1]);
		const guess = MOVES[moves[index]].toLowerCase();
		return tag(
			"li",
			face(card),
			el(right ? "i" : "i.wrong", { role: "img", "aria-label": `${guess}: ${right ? "right" : "wrong"}` }, art(guess)),
		);
	});
	update(earlier, [cards, moves], ...past.slice(-IN_VIEW));
	update(set(dealt, { class: status === "lost" ? "dealt wrong" : "dealt" }), [id, cards], face(card));
	for (const [rank, item] of [...ranks.children].entries())
		item.className = card !== undefined && rank === rankOf(card) ? "now" : "";
}

/** Returns what each button does. @type {(view: View) => ((() => unknown) | false | undefined)[]} */
const drawGuesses = ({ round, odds, move }) => {
	const rank = rankOf(round?.draws?.at(-1) ?? 0);
	if (!guesses.contains(document.activeElement)) makeStop(buttons[round?.eligible?.[0] ?? 0]);
	return buttons.map((button, number) => {
		const row = odds.find(({ cell }) => cell === number);
		const run = move && round?.eligible?.includes(number) && (() => move(number));
		const barred = move && !run && (winners(rank, number) ? "Over the cap" : "Can’t win");
		const note = row ? `${percent(row.chance, 0)} · ${cents(row.quote ?? 0)}` : barred;
		set(button, { class: run ? "move" : null, "aria-disabled": !run });
		update(button, [note], art(MOVES[number].toLowerCase()), tag("b", MOVES[number]), " ", tag("small", note));
		button.onclick = () => (run ? run() : !round && notify("Stake first, with the yellow button."));
		return run;
	});
};

/** @type {GameScreen} */
export default {
	assets: [...sceneAssets, ...assetsOf(import.meta.url)],
	goal: () => "Guess if the next card is higher or lower, and bank before you are wrong.",
	terms: () => ({
		"% on a guess": "Its chance of being right. Beside it is the prize if it is.",
		Quote: "What you get if you bank now.",
		Keys: "H for higher, L for lower.",
	}),
	rtp: ({ settings }) => ["Exact RTP", share(settings.rtp)],
	rules: ({ settings: { rtp, cap, guesses } }) => [
		tag(
			"p",
			"Guess whether the next card is higher or lower. Aces are high, and ",
			tag("b", "an equal rank loses"),
			". Every card goes back into the pack. The bolder the guess, the more the prize grows. Bank after any right one.",
		),
		tag(
			"p",
			`The round banks itself after ${guesses === 1 ? "one right guess" : `${guesses} right guesses`}, or when any further prize would pass ${count(Number(cap))}× the stake. Every way of playing returns ${percent(share(rtp))} in the long run: you choose only the risk.`,
		),
	],
	odds({ settings }, stake) {
		const cells = (/** @type {number} */ ranks) => {
			const pays = ranks && prize(stake, settings.rtp, 13n, BigInt(ranks));
			return pays && pays <= stake * Number(settings.cap) ? [percent(ranks / 13), cents(pays)] : ["–", "–"];
		};
		const rows = RANKS.map((name, rank) => [name, ...cells(winners(rank, 0)), ...cells(winners(rank, 1))]);
		return [
			table(["Card", "Higher", "Prize", "Lower", "Prize"], rows),
			tag(
				"p.soft",
				"These are the chance and the prize of a first guess. Each later one divides the prize by its chance.",
			),
		];
	},

	draw(view) {
		const { game, round = {}, before } = view;
		const { draws: cards = [], moves = [], status } = round;
		const [from, card] = [cards.length - 2, cards.length - 1].map((index) => cards[index]);
		const wins = moves.length - +(status === "lost");
		const fresh = card !== undefined && cards.length !== before?.draws?.length;
		const turn = ["lower", "the same rank", "higher"][Math.sign(rankOf(card) - rankOf(from)) + 1];
		const [higher, lower] = drawGuesses(view);
		drawCards(round);
		return {
			field: felt,
			figures: { "Right guesses": `${wins} of ${game.settings.guesses}` },
			keys: { h: higher, H: higher, l: lower, L: lower },
			news: fresh ? `The ${cardName(textOf(card))}${moves.length ? ` is ${turn}` : ""}.` : undefined,
			prompt: wins ? "Guess again, or bank." : "Is the next card higher or lower?",
			tune:
				status === "lost"
					? TUNES.wrong
					: status !== "open"
						? undefined
						: wins
							? TUNES.right[moves[wins - 1]]
							: TUNES.deal,
		};
	},
	replay,
};
