// The rules of docs/hilo.md. A card is its draw, and the moves are 0 for higher and 1 for lower.
import { prize, ratio } from "../../lib/exact.js";

export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
export const rankOf = (/** @type {number} */ card) => card >> 2;

/** How many ranks win that guess. @type {(rank: number, move: number) => number} */
export const winners = (rank, move) => (move ? rank : 12 - rank);

/** @type {(from: number, move: number, to: number) => boolean} */
export const isRight = (from, move, to) => Math.sign(rankOf(to) - rankOf(from)) === (move ? -1 : 1);

/**
 * Where a round's guesses lead on these cards, and whether each was on offer.
 * @type {(round: Round, settings: Settings, cards: number[]) => {allowed: boolean, lost: boolean, over: boolean, quote: number}}
 */
export const follow = ({ stake, moves = [] }, { rtp, cap, guesses }, cards) => {
	const [kept, outOf] = ratio(rtp);
	let [wins, ways, lost, allowed] = [0, 1n, false, true];
	const offered = () =>
		[0, 1].filter((move) => {
			const ranks = BigInt(winners(rankOf(cards[wins]), move));
			return !lost && wins !== guesses && kept * 13n ** BigInt(wins + 1) <= BigInt(Number(cap)) * ranks * ways * outOf;
		});
	for (const move of moves) {
		allowed = offered().includes(move);
		if (!allowed) break;
		lost = !isRight(cards[wins], move, cards[wins + 1]);
		if (!lost) ways *= BigInt(winners(rankOf(cards[wins++]), move));
	}
	return { allowed, lost, over: !offered().length, quote: wins && prize(stake, rtp, 13n ** BigInt(wins), ways) };
};
