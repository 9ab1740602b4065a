// What this browser saw of each round before it ended, by the round's commitment.
import { load, save } from "../lib/storage.js";

const KEPT = 200;

/** Boards that were only watched are not stored, so that they push out none of the player's own. @type {Witness[]} */
let watched = [];

const stored = () => load("witnessed", /** @type {Witness[]} */ ([]));

export const witnessAt = (/** @type {string | undefined} */ commitment) =>
	[...stored(), ...watched].find((seen) => seen.commitment === commitment);

/**
 * By its id, since a server that cheats may name another commitment, and another browser may have used one for which
 * a stake was refused here. A table's round gets its id only at its end, which this browser may have missed.
 */
export function witnessOf(/** @type {Round} */ { id, proof }) {
	const all = [...stored(), ...watched];
	return all.find((seen) => seen.id === id) ?? all.find((seen) => seen.shared && seen.commitment === proof?.commitment);
}

/** Begin a record, or replace it. */
export function beginWitness(/** @type {Witness} */ seen) {
	const others = (/** @type {Witness[]} */ all) => all.filter(({ commitment }) => commitment !== seen.commitment);
	if (seen.seed) save("witnessed", [seen, ...others(stored())].slice(0, KEPT));
	else watched = [seen, ...others(watched)].slice(0, 3);
}

/** Add to a record, if there is one. @type {(commitment: string, more: Partial<Witness>) => void} */
export const witness = (commitment, more) => {
	const seen = witnessAt(commitment);
	if (seen) beginWitness({ ...seen, ...more });
};
