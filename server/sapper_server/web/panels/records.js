// The player's ended rounds, as the server has them.
import { ask, peek } from "../session/connection.js";
import { session } from "../session/state.js";

/** For a server that keeps far more than the usual thousand. */
const MOST = 5000;

/** Newest first. @type {Round[]} */
let rounds = [];
let owner = "";

/** Every round that the server still keeps, of which only the new are fetched. */
export async function records() {
	// A table's round gets its proof late, so it and those after it are fetched again.
	const known =
		owner === session.player.id ? rounds.slice(rounds.slice(0, 20).findLastIndex(({ proof }) => !proof) + 1) : [];
	const asker = session.player.id;
	/** @type {Round[]} */
	const fresh = [];
	for (let limit = known.length ? 10 : 100; fresh.length < MOST; limit = 100) {
		const page = (await ask("history", { limit, before: fresh.at(-1)?.id, outlook: true })).rounds;
		const old = page.findIndex(({ id }) => id === known[0]?.id);
		fresh.push(...(old < 0 ? page : [...page.slice(0, old), ...known]));
		if (old >= 0 || !page.length) break;
	}
	[owner, rounds] = [asker, fresh.slice(0, MOST)];
	return rounds;
}

/** The server's record of a round that has just ended. */
export const recorded = async (/** @type {string} */ id) =>
	(await peek("history", { outlook: true }))?.rounds.find((round) => round.id === id);
