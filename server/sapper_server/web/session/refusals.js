// The server's refusals, in a player's words.
import { title } from "../lib/format.js";

/** For the codes whose messages are written for programmers. @type {Record<string, string>} */
const WORDS = {
	at_table: "Leave your table first.",
	bad_cell: "That move is not on offer now.",
	bad_request: "The server could not make sense of that. Nothing has changed.",
	closed: "The server can’t be reached.",
	in_use: "Your wallet is open in another tab or browser. Change your name there, or press Play here first.",
	no_round: "That round has already ended.",
	no_table: "You are no longer at that table.",
	not_your_turn: "Too late: the table has moved on.",
	rate_limited: "The server has had too many requests. Try again shortly.",
	stale_commitment: "The server has moved on to another round, so nothing was staked. Try again.",
	store_full: "The server is out of room. Nothing was staked. Try again later.",
	unavailable: "The server can’t reach its records just now.",
	unknown_token: "This server has no wallet with that token.",
};

export class Refused extends Error {
	constructor(/** @type {{code: string, message: string}} */ { code, message }) {
		super(WORDS[code] ?? `${title(message)}.`);
		this.code = code;
	}

	static closed() {
		return new Refused({ code: "closed", message: "" });
	}
}

export const codeOf = (/** @type {unknown} */ error) => (error instanceof Refused ? error.code : "");

/** The request may or may not have run, and the connection is over. */
export const isCut = (/** @type {unknown} */ error) => ["closed", "unavailable"].includes(codeOf(error));

export const reason = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : `${error}`);
