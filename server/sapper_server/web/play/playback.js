// Playing out a round that is already decided, frame by frame.
import { coins } from "../lib/format.js";
import { play, TUNES } from "../lib/sound.js";
import { drawScene, ending, say } from "./stage.js";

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
		this.frames = screen.frames?.(round) ?? [];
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
		const scene = screen.draw({ game, options, stake, round, frame: this.at, odds: [], steps: [], waiting: [] });
		drawScene(scene, { Stake: coins(stake), [this.done ? "Paid" : "Paid so far"]: coins(this.paid) });
		if (this.done) say(...ending(round, screen));
		else say(scene.news);
		if (onward) {
			scene.animate?.();
			play(this.done && round.payout > stake ? TUNES.win : (scene.tune ?? []));
		}
		if (this.playing) this.#timer = setTimeout(() => this.go(at + 1, true), this.frames[at].ms);
		this.changed();
	}

	pause() {
		clearTimeout(this.#timer);
		this.playing = false;
	}
}
