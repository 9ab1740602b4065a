// A stake is noted before it is sent, so that a page which is loaded later can go on with its round or tell its end.
import { sha256 } from "../client/sapper.js";
import { load, save } from "../lib/storage.js";
import { session } from "./state.js";

/** `frame` is how far its end has been played out. @typedef {import("../client/sapper.js").Staked & {frame?: number}} Unfinished */

/** The round of this wallet whose end the player has yet to see. @returns {Unfinished | null} */
export function unfinished(token = session.token) {
	const noted = load("unfinished", /** @type {Unfinished & {wallet?: string} | null} */ (null));
	return noted?.wallet === sha256(token) ? noted : null;
}

/** With null, there is none. */
export const remember = (/** @type {Unfinished | null} */ round) =>
	save("unfinished", round && { ...round, wallet: sha256(session.token) });
