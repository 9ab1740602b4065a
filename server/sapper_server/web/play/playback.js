// Stepping through the frames of something that is already decided.
import { isCalm } from "../lib/dom.js";
import { session } from "../session/state.js";

export class Playback {
	at = 0;
	playing = false;
	#timer = 0;

	/** @param {Frame[]} frames @param {() => void} changed */
	constructor(frames, changed) {
		this.frames = frames;
		this.changed = changed;
	}

	/** One place past the last frame is the result. */
	get done() {
		return this.at >= this.frames.length;
	}

	/** What has been paid so far, of this payout. */
	paid(payout = 0) {
		return this.frames[this.at]?.paid ?? payout;
	}

	/** @type {(at: number, playing: boolean) => void} */
	go(at, playing) {
		this.pause();
		this.at = Math.min(at, this.frames.length);
		this.playing = playing && !this.done;
		if (this.playing) this.#timer = setTimeout(() => this.go(at + 1, true), this.frames[at].ms);
		this.changed();
	}

	pause() {
		clearTimeout(this.#timer);
		this.playing = false;
	}
}

/** What a player sees as it happens. Until it has played out, the page holds back the payout and takes no move. */
export class Showing extends Playback {
	/** @param {GameScreen} screen @param {Partial<Round>} round @param {number} payout @param {() => void} changed */
	constructor(screen, round, payout, changed) {
		const frames = screen.brief && isCalm() ? [] : (screen.frames?.(round) ?? []);
		super(frames, () => {
			Object.assign(session, { showing: !this.done, unshown: payout && payout - this.paid(payout) });
			changed();
		});
	}

	/** For the screen: past the last frame, if there was none to play. */
	get frame() {
		return this.done ? Infinity : this.at;
	}

	skip() {
		if (!this.done) this.go(Infinity, false);
	}
}
