// A stake is noted before it is sent, so that after a reload or a lost line the page can say what became of it.
import { dismiss, notify } from "../lib/notices.js";
import { load, save } from "../lib/storage.js";
import { offerSeed } from "../panels/fairness.js";
import { ask } from "../session/connection.js";
import { isCut } from "../session/refusals.js";
import { change, emit, isConnected, session } from "../session/state.js";
import { ending } from "./stage.js";

/** @typedef {{commitment: string, player?: string, shared?: boolean, stake?: number, unanswered?: boolean, frame?: number}} Unfinished */

/** This tab's own copy, since another tab may take the stored one. @type {Unfinished | null} */
let unfinished = null;

/** Note a round whose end the player has yet to see, or with null that there is none. */
export function remember(/** @type {Unfinished | null} */ round) {
	unfinished = round && { player: session.player.id, ...round };
	save("unfinished", unfinished);
}

/** Ask to `start` or `enter`. @type {(op: string, fields: {stake: number} & Record<string, unknown>, table?: Table) => Promise<Message>} */
export const sendStake = async (op, fields, table) => {
	const seeds = offerSeed(table);
	const round = { commitment: seeds.commitment, shared: !!table, stake: fields.stake };
	remember({ ...round, unanswered: true });
	try {
		const reply = await ask(op, { ...fields, ...seeds });
		// At a table, the round's end can come ahead of this reply.
		if (unfinished) remember(round);
		return reply;
	} catch (error) {
		if (!isCut(error)) remember(null);
		throw error;
	}
};

/** Call it as the line comes up: nothing can be staked until it is done. */
export async function resume(/** @type {Promise<Place | undefined>} */ opening) {
	const noted = unfinished ?? load("unfinished", /** @type {Unfinished | null} */ (null));
	session.cutOff = !!noted && (noted.player ?? session.player.id) === session.player.id;
	if (!noted || !session.cutOff) return;
	const { commitment, shared, stake, unanswered, frame = 0 } = noted;
	try {
		const [{ rounds }, place] = await Promise.all([ask("history", { limit: 100 }), opening]);
		// A table's round has no proof while others play on.
		const round =
			rounds.find(({ proof }) => proof?.commitment === commitment) ??
			rounds.slice(0, 1).find((round) => shared && !round.proof && round.stake === (stake ?? round.stake));
		remember(null);
		if (!round && unanswered) notify("Your stake never reached the server, so it was not taken.", { OK: dismiss });
		if (round && (shared || !place?.recall?.(round, frame))) {
			notify(`Your last ${round.game} round was cut off. ${ending(round)[0]}`, { OK: dismiss });
			emit("ended", { round });
		}
	} catch (error) {
		if (isCut(error) || !isConnected()) return;
		notify("Your last round was cut off. History shows how it ended.", { OK: dismiss });
	}
	change({ cutOff: false });
}
