// Playing out a round that is already decided, frame by frame or move by move.
import { amount, coins } from "../lib/format.js";
import { play, TUNES } from "../lib/sound.js";
import { drawScene, ending, say } from "./stage.js";

const MOVE_MS = 900;

export class Playback {
	at = 0;
	playing = false;
	#timer = 0;

	/** @param {GameScreen} screen @param {Game} game @param {Round} round @param {() => void} changed */
	constructor(screen, game, round, changed) {
		this.screen = screen;
		this.game = game;
		this.round = round;
		this.changed = changed;
		this.earlier = screen.retrace?.(round, game) ?? [];
		this.frames = screen.frames?.(round) ?? this.earlier.map(() => ({ ms: MOVE_MS, paid: 0 }));
	}

	/** One place past the last frame is the result. */
	get done() {
		return this.at >= this.frames.length;
	}

	get paid() {
		return this.frames[this.at]?.paid ?? this.round.payout;
	}

	/** @type {(at: number, playing: boolean) => void} */
	go(at, playing) {
		const { screen, game, round } = this;
		const onward = at >= this.at;
		this.pause();
		this.at = Math.min(at, this.frames.length);
		this.playing = playing && !this.done;
		const { options, stake } = round;
		const [before, now = round] = [this.earlier[this.at - 1], this.earlier[this.at]];
		const still = { odds: [], steps: [], waiting: [] };
		const scene = screen.draw({ game, options, stake, round: now, before, frame: this.at, ...still });
		const gradual = !this.done && screen.frames && !screen.brief;
		const paid = this.done || gradual ? amount(this.paid) : "–";
		drawScene(scene, { Stake: coins(stake), [gradual ? "Paid so far" : "Paid"]: paid });
		const [result, tone] = ending(round, screen);
		if (this.done) say([scene.news, scene.news && " ", result], tone);
		else say(scene.news);
		if (onward) {
			scene.animate?.();
			play(scene.tune ?? (this.done && tone === "win" ? TUNES.win : []));
		}
		if (this.playing) this.#timer = setTimeout(() => this.go(at + 1, true), this.frames[at].ms);
		this.changed();
	}

	pause() {
		clearTimeout(this.#timer);
		this.playing = false;
	}
}
