// Hi-Lo, from its draws. A card is its draw, and the moves are 0 for higher and 1 for lower.
import { prize, ratio } from "../../lib/exact.js";

export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const SUITS = "♦♥♠♣";
export const rankOf = (/** @type {number} */ card) => card >> 2;
export const textOf = (/** @type {number} */ card) => RANKS[rankOf(card)] + SUITS[card % 4];

/** How many ranks win that guess. @type {(rank: number, move: number) => number} */
export const winners = (rank, move) => (move ? rank : 12 - rank);

/** @type {(from: number, move: number, to: number) => boolean} */
export const isRight = (from, move, to) => Math.sign(rankOf(to) - rankOf(from)) === (move ? -1 : 1);

/** @type {Rules} */
export default function* guess({ game, stake, draw }) {
	const { rtp, cap, guesses } = game.settings;
	const [kept, outOf] = ratio(rtp);
	let [card, wins, ways] = [draw(52), 0, 1n];
	const shows = () => ({ shown: { card: textOf(card), wins } });
	const underCap = (/** @type {number} */ move) =>
		kept * 13n ** BigInt(wins + 1) <= BigInt(Number(cap) * winners(rankOf(card), move)) * ways * outOf;
	for (; ; wins++) {
		const won = wins ? prize(stake, rtp, 13n ** BigInt(wins), ways) : undefined;
		const eligible = [0, 1].filter(underCap);
		if (wins === guesses || !eligible.length) return { prize: won, shows: shows() };
		const [from, move] = [card, yield { eligible, prize: won, shows: shows() }];
		card = draw(52);
		if (!isRight(from, move, card)) return { prize: 0, shows: shows() };
		ways *= BigInt(winners(rankOf(from), move));
	}
}
