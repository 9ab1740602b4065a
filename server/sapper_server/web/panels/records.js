// The player's ended rounds, as the server has them.
import { same } from "../lib/lists.js";
import { load, saveNewest } from "../lib/storage.js";
import { ask, peek } from "../session/connection.js";
import { on, session } from "../session/state.js";

/** For a server that keeps far more than the usual thousand. */
const MOST = 5000;
const [FOR_REVIEW, REVIEW_ROOM] = [12, 500_000];

/** Newest first. @type {Round[]} */
let rounds = [];
let owner = "";
/** How many rounds before them the server has dropped. */
export let dropped = 0;

/** The replies to `history`, from the newest rounds on. @type {(fields: object, limit?: number) => AsyncGenerator<Message>} */
export const pages = async function* (fields, limit = 100) {
	for (let [count, before] = [0, /** @type {string | undefined} */ (undefined)]; count < MOST; limit = 100) {
		const reply = await ask("history", { limit, before, ...fields });
		yield reply;
		if (!reply.rounds.length) return;
		[count, before] = [count + reply.rounds.length, reply.rounds.at(-1)?.id];
	}
};

/** Every round that the server still keeps, with its `outlook`, which can take a while. Only the new are fetched. */
export async function records() {
	// A table's round gets its proof late, so it and those after it are fetched again.
	let known =
		owner === session.player.id ? rounds.slice(rounds.slice(0, 20).findLastIndex(({ proof }) => !proof) + 1) : [];
	const asker = session.player.id;
	/** @type {Round[]} */
	const fresh = [];
	for await (const reply of pages({ outlook: true }, known.length ? 10 : 100)) {
		if (reply.dropped !== dropped) [known, dropped] = [[], reply.dropped];
		const old = reply.rounds.findIndex(({ id }) => id === known[0]?.id);
		fresh.push(...(old < 0 ? reply.rounds : [...reply.rounds.slice(0, old), ...known]));
		if (old >= 0) break;
	}
	[owner, rounds] = [asker, fresh.slice(0, MOST)];
	return rounds;
}

/** The server's record of a round that has just ended. */
export const recorded = async (/** @type {string} */ id) =>
	(await peek("history"))?.rounds.find((round) => round.id === id);

/** A round with the scene of each of its steps. It is the last `before` that id. @type {(round: Round, before?: string) => Promise<Round>} */
export const withScenes = async (round, before) => {
	const found = round.shown && (await peek("history", { limit: 1, before, scenes: true }))?.rounds[0];
	return found?.id === round.id ? found : round;
};

/** All that is left of a round whose game was since edited or removed, or had a mistake. */
export const isBare = (/** @type {Round} */ { moves, shown }) => !!moves && !shown;

/** A round's game as it was then, as far as that is known. @type {(round: Round) => Game | undefined} */
export const gameOf = (round) => {
	const { game: name, source, settings = {}, published } = round;
	const offered = session.games.get(name);
	if (round.status === "open") return offered;
	const now = offered?.source === source ? offered : undefined;
	if (isBare(round)) return undefined;
	if (now && same(now.settings, settings)) return now;
	const unknown = { about: "", moves: [], options: {}, stake: { min: 0, max: 0, step: 0 }, tables: false };
	return published && { ...unknown, ...now, estimate: undefined, name, source, settings, ...published };
};

/** Keep a round for the review page, which asks the server nothing. */
export function keepForReview(/** @type {Round} */ round) {
	const game = gameOf(round);
	const ownValues = Object.entries(game?.options ?? {}).map(([name, option]) => {
		const place = option.values.indexOf(round.options[name]);
		return [name, { ...option, values: [round.options[name]], labels: option.labels?.slice(place, place + 1) }];
	});
	/** @type {Kept} */
	const kept = {
		ended_at: Date.now(),
		...round,
		offer: game ? { ...game, options: Object.fromEntries(ownValues) } : null,
	};
	const others = load("review", [kept]).filter(({ id }) => id !== round.id);
	saveNewest("review", [kept, ...others].slice(0, FOR_REVIEW), REVIEW_ROOM);
}

// The server may have come back with other games, and then tells of old rounds differently.
on("games", () => {
	owner = "";
});
