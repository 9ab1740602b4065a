// Every sound is a few notes, made here.
import { load } from "./storage.js";

/** Semitones from A4. */
export const TUNES = {
	tick: [-9],
	safe: [3, 10],
	win: [3, 7, 10, 15],
	bonus: [22, 19, 24, 17, 27],
	turn: [7, 7],
	loss: [-24, -31],
};

/** @type {AudioContext | undefined} */
let audio;

/** @type {(tune: number[], raise?: number) => void} */
export const play = (tune, raise = 0) => {
	if (load("muted", false) || navigator.userActivation?.hasBeenActive === false) return;
	const context = audio ?? new AudioContext();
	audio = context;
	context.resume();
	tune.forEach((note, index) => {
		const at = context.currentTime + index * 0.08;
		const frequency = 440 * 2 ** ((note + Math.min(raise, 14)) / 12);
		const tone = new OscillatorNode(context, { type: note < -12 ? "sawtooth" : "triangle", frequency });
		const volume = new GainNode(context);
		volume.gain.setValueAtTime(0.12, at).exponentialRampToValueAtTime(0.001, at + 0.25);
		tone.connect(volume).connect(context.destination);
		tone.start(at);
		tone.stop(at + 0.25);
	});
};
