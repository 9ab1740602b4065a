// The server's refusals, in a player's words.
import { SapperError } from "../client/sapper.js";
import { title } from "../lib/format.js";

/** For the codes whose messages are written for programmers. @type {Record<string, string>} */
const WORDS = {
	at_table: "Leave your table first.",
	bad_cell: "That move is not on offer now.",
	bad_request: "The server could not make sense of that. Nothing has changed.",
	closed: "The server can’t be reached.",
	game_error: "This game has a mistake in it, which its author must mend first. Nothing was staked.",
	in_use: "Your wallet is open in another tab or browser. Change your name there, or press Play here first.",
	insufficient_funds: "You have too few coins for that.",
	no_round: "That round has already ended.",
	no_table: "You are not at that table any more.",
	not_staked: "Your stake never reached the server, so it was not taken.",
	not_your_turn: "Too late: the table has moved on.",
	rate_limited: "The server has had too many requests. Try again shortly.",
	stale_commitment: "The server has moved on to another round, so nothing was staked. Try again.",
	store_full: "The server is out of room. Nothing was staked. Try again later.",
	unavailable: "The server can’t reach its records just now.",
	unknown_token: "This server has no wallet with that token.",
};
const CHANGED =
	" It changed its commitment after it saw your seed. If it does that often, it may be picking its rounds.";

export const codeOf = (/** @type {unknown} */ error) => (error instanceof SapperError ? error.code : "");

export function reason(/** @type {unknown} */ error) {
	if (!(error instanceof SapperError)) return error instanceof Error ? error.message : `${error}`;
	return (WORDS[error.code] ?? `${title(error.message)}.`) + (error.changedCommitment ? CHANGED : "");
}
