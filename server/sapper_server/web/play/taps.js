// Which of a player's taps count. None lands on something that the player has not seen.
import { act } from "../session/connection.js";
import { change } from "../session/state.js";
import { isSeen } from "./stage.js";

/** Past this wait for an answer, more taps are more likely impatience than a wish to risk more. */
const PATIENCE_MS = 1000;

/** @typedef {number | "bank"} Tap */

export class Taps {
	/** The first is on its way, and the rest wait their turn. @type {{move: Tap, isStill?: () => boolean}[]} */
	#queue = [];
	/** @type {Tap | undefined} */
	#last;

	/** @param {(move: Tap) => unknown} isAllowed @param {(move: Tap) => Promise<unknown>} send */
	constructor(isAllowed, send) {
		this.isAllowed = isAllowed;
		this.send = send;
	}

	get waiting() {
		return this.#queue.map(({ move }) => move);
	}

	/**
	 * A tap that comes before the last move's result has been seen is dropped. Bank is kept, since it risks nothing.
	 * So is another tile of a board, which is played in its turn if it `isStill` that move by then.
	 * @type {(move: Tap, isStill?: () => boolean) => void}
	 */
	add(move, isStill) {
		const hasty = this.#queue.length > 0 || !isSeen();
		const repeated = move === this.#last || this.waiting.includes(move);
		if (this.waiting.includes("bank") || (hasty && move !== "bank" && (!isStill || repeated))) return;
		this.#last = move;
		if (this.#queue.push({ move, isStill }) > 1) change();
		else this.#play();
	}

	async #play() {
		await act(async () => {
			for (; this.#queue.length; this.#queue.shift()) {
				const [{ move, isStill }, sent] = [this.#queue[0], performance.now()];
				if (this.isAllowed(move) && isStill?.() !== false) await this.send(move);
				if (performance.now() - sent > PATIENCE_MS)
					this.#queue = this.#queue.filter(({ move }, index) => !index || move === "bank");
			}
		});
		this.#queue = [];
		change();
	}
}
