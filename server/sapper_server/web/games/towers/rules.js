// Towers, from its draws. A move is the door that is opened, and a draw is the door of the trap.
import { prize } from "../../lib/exact.js";
import { range } from "../../lib/lists.js";

/** @type {(game: Game, doors: number, stake: number, floor: number) => number} */
export const prizeOn = ({ settings }, doors, stake, floor) =>
	prize(stake, settings.rtp, BigInt(doors) ** BigInt(floor), BigInt(doors - 1) ** BigInt(floor));

/** @type {Rules} */
export default function* climb({ game, options: { doors }, stake, draw }) {
	for (let floor = 0; ; floor++) {
		const [won, shows] = [floor ? prizeOn(game, doors, stake, floor) : undefined, { shown: { floor } }];
		if (floor === game.settings.floors) return { prize: won, shows };
		if ((yield { eligible: range(doors), prize: won, shows }) === draw(doors)) return { prize: 0, shows };
	}
}
