// Dice, from its one draw, which is the roll in hundredths.
import { prize } from "../../lib/exact.js";

export const ROLLS = 10_001;

/** @type {(options: Options, roll: number) => boolean} */
export const wins = ({ chance, side }, roll) => (side ? ROLLS - 1 - roll : roll) < 100 * chance;

/** @type {(game: Game, stake: number, chance: number) => number} */
export const prizeAt = ({ settings }, stake, chance) => prize(stake, settings.rtp, BigInt(ROLLS), BigInt(100 * chance));

/** @type {Rules} */
export default function* play({ game, options, stake, draw }) {
	const roll = draw(ROLLS);
	const won = wins(options, roll) ? prizeAt(game, stake, options.chance) : 0;
	return { prize: won, shows: { shown: { roll: roll / 100 } } };
}
