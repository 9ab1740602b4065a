// Ladder, from its words. Multipliers are in hundredths of the stake.
import { ratio } from "../../lib/exact.js";
import { WORD } from "../../proof/draw.js";

/** @typedef {{step: number, rain: number}} Rung */

const CENT = 10_000;

export const ladderOf = (/** @type {Game} */ game) => /** @type {Ladder} */ (game.ladder);

/** @type {(ladder: Ladder, rung: Rung) => number} */
export const multiplier = ({ targets }, { step, rain }) =>
	step && Math.min(Math.max(...targets), targets[step - 1] + rain);

/** To the nearest cent. @type {(ladder: Ladder, stake: number, rung: Rung) => number} */
export const quoteAt = (ladder, stake, rung) =>
	Math.floor(((stake / CENT) * multiplier(ladder, rung) + 50) / 100) * CENT;

/** @type {(ladder: Ladder, rung: Rung) => boolean} */
const isTop = (ladder, rung) => multiplier(ladder, rung) === ladder.targets.at(-1);

/** What each tier of Rain adds, and how many words give it. */
export const tiersOf = (/** @type {Ladder} */ { rain: { tiers, tier_bounds } }) =>
	tiers.map((adds, index) => ({ adds, width: tier_bounds[index] - (tier_bounds[index - 1] ?? 0) }));

/** An attempt succeeds on a word under this. @type {(game: Game, stake: number, from: Rung) => bigint} */
const threshold = (game, stake, from) => {
	const ladder = ladderOf(game);
	const [word, bound] = [WORD, ladder.rain.bound].map(BigInt);
	const after = (/** @type {number} */ adds) =>
		BigInt(quoteAt(ladder, stake, { step: from.step + 1, rain: from.rain + adds }));
	const wet = tiersOf(ladder).reduce((sum, { adds, width }) => sum + BigInt(width) * after(adds), 0n);
	// The mean quote after a success, times the square of a word.
	const expected = (word - bound) * word * after(0) + bound * wet;
	const [kept, outOf] = ratio(game.settings.rtp);
	const [held, parts] = from.step ? [BigInt(quoteAt(ladder, stake, from)), 1n] : [BigInt(stake) * kept, outOf];
	return (word ** 3n * held + parts * expected - 1n) / (parts * expected);
};

/** @type {Rules} */
export default function* climb({ game, stake, word = () => 0 }) {
	const ladder = ladderOf(game);
	const { bound, tiers, tier_bounds } = ladder.rain;
	const at = { step: 0, rain: 0 };
	while (!isTop(ladder, at)) {
		yield { eligible: [0], prize: at.step ? quoteAt(ladder, stake, at) : undefined, shows: at };
		if (word() >= threshold(game, stake, at)) return { prize: 0, shows: at };
		at.step++;
		if (!isTop(ladder, at) && word() < bound) {
			const tier = word();
			at.rain += tiers[tier_bounds.findIndex((limit) => tier < limit)];
		}
	}
	return { prize: quoteAt(ladder, stake, at), shows: at };
}
