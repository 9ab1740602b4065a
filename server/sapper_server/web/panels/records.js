// The player's ended rounds, as the server has them.
import { saveLatest } from "../lib/storage.js";
import { same } from "../proof/verify.js";
import { ask, peek } from "../session/connection.js";
import { on, session } from "../session/state.js";

/** For a server that keeps far more than the usual thousand. */
const MOST = 5000;

/** Newest first. @type {Round[]} */
let rounds = [];
let owner = "";
/** How many rounds before them the server has dropped. */
export let dropped = 0;

/** Every round that the server still keeps, of which only the new are fetched. */
export async function records() {
	// A table's round gets its proof late, so it and those after it are fetched again.
	let known =
		owner === session.player.id ? rounds.slice(rounds.slice(0, 20).findLastIndex(({ proof }) => !proof) + 1) : [];
	const asker = session.player.id;
	/** @type {Round[]} */
	const fresh = [];
	for (let limit = known.length ? 10 : 100; fresh.length < MOST; limit = 100) {
		const reply = await ask("history", { limit, before: fresh.at(-1)?.id, outlook: true });
		const page = reply.rounds;
		if (reply.dropped !== dropped) [known, dropped] = [[], reply.dropped];
		const old = page.findIndex(({ id }) => id === known[0]?.id);
		fresh.push(...(old < 0 ? page : [...page.slice(0, old), ...known]));
		if (old >= 0 || !page.length) break;
	}
	[owner, rounds] = [asker, fresh.slice(0, MOST)];
	return rounds;
}

/** The server's record of a round that has just ended. */
export const recorded = async (/** @type {string} */ id) =>
	(await peek("history"))?.rounds.find((round) => round.id === id);

/** All that is left of a round whose game was since edited or removed, or had a mistake. */
export const isBare = (/** @type {Round} */ { moves, shown }) => !!moves && !shown;

/** A round's game as it was then, as far as that is known. @type {(round: Round) => Game | undefined} */
export const gameOf = (round) => {
	const { game: name, source, settings = {}, published } = round;
	const offered = session.games.get(name);
	const now = offered?.source === source ? offered : undefined;
	if (isBare(round)) return undefined;
	if (now && same(now.settings, settings)) return now;
	const unknown = { about: "", moves: [], options: {}, stake: { min: 0, max: 0, step: 0 }, tables: false };
	return published && { ...unknown, ...now, estimate: undefined, name, source, settings, ...published };
};

/** Keep a round for the review page, which asks the server nothing. */
export function keepForReview(/** @type {Round} */ round) {
	/** @type {Kept} */
	const kept = { ...round, offer: gameOf(round) ?? null };
	saveLatest("review", kept, 12);
}

// The server may have come back with other games, and then tells of old rounds differently.
on("games", () => {
	owner = "";
});
