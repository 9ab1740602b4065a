// The server's signed word for the recent rounds in this browser.
import { load, saveNewest } from "../lib/storage.js";
import { on, session } from "./state.js";

/** In characters: some 100 rounds of three moves. */
const ROOM = 800_000;
const SAVE_MS = 2000;

/** Newest first. @typedef {{player: string, receipt: string}} Kept @type {Kept[]} */
let unsaved = [];

const stored = () => load("receipts", /** @type {Kept[]} */ ([]));

function flush() {
	if (unsaved.length) saveNewest("receipts", [...unsaved, ...stored()], ROOM);
	unsaved = [];
}

/** This wallet's, oldest first. */
export const receipts = () =>
	[...unsaved, ...stored()]
		.filter(({ player }) => player === session.player.id)
		.map(({ receipt }) => receipt)
		.reverse();

on("message", ({ receipt, rounds, player = session.player, table }) => {
	// History can be had signed again, and a table says little of a player who has no stake at it.
	const idle = table && table.seats.find(({ id }) => id === player.id)?.status !== "open" && !session.atStake;
	if (!receipt || rounds || idle) return;
	if (!unsaved.length) setTimeout(flush, SAVE_MS);
	unsaved.unshift({ player: player.id, receipt });
});
addEventListener("pagehide", flush);
document.addEventListener("visibilitychange", flush);
