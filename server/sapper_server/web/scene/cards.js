// A playing card.
import { art, el, tag } from "../lib/dom.js";

/** @type {Record<string, string>} */
const SUITS = { "♦": "diamonds", "♥": "hearts", "♠": "spades", "♣": "clubs" };
/** @type {Record<string, string>} */
const COURT = { J: "jack", Q: "queen", K: "king", A: "ace" };

/** @type {(card: string) => [rank: string, suit: string | undefined]} */
const read = (card) => {
	const [, rank = card, sign = ""] = /^(.*?)([♦♥♠♣])\ufe0f?$/u.exec(card) ?? [];
	return [rank, SUITS[sign]];
};

/** “Jack of clubs”, from “J♣”. */
export function cardName(/** @type {string} */ card) {
	const [rank, suit] = read(card);
	return suit ? `${COURT[rank] ?? rank} of ${suit}` : card;
}

/** Null lies face down. One without a suit shows its text. */
export function drawCard(/** @type {string | null} */ card) {
	if (card === null) return el("div.playing.back", { role: "img", "aria-label": "a card face down" });
	const [rank, suit] = read(card);
	const corner = () => tag("b", rank, suit && art(suit));
	return el(
		`div.playing.${suit ?? "plain"}`,
		{ role: "img", "aria-label": cardName(card) },
		corner(),
		suit && tag("span", /^[JQK]$/.test(rank) && art("crown"), art(suit)),
		corner(),
	);
}
