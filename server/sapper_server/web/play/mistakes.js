// A game's mistake, in a player's words. The server's own are for the game's author.
import { codeOf, reason } from "../session/refusals.js";

export const explain = (/** @type {unknown} */ error) =>
	codeOf(error) === "game_error"
		? "This game has a mistake in it, which its author must mend first. Nothing was staked."
		: reason(error);
