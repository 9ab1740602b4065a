// The time that is left of a turn.
import { $, set, update } from "../lib/dom.js";

let deadline = 0;
let allowed = 1;
let ticking = 0;

function tick() {
	const left = Math.max(0, deadline - performance.now());
	const seconds = deadline ? `${Math.ceil(left / 1000)} s` : "";
	set($("clock"), { "--left": `${(100 * left) / (allowed || 1)}%` });
	update($("seconds"), seconds, seconds);
}

/** Null stops it. @type {(seconds: number | null, isNewTurn?: boolean) => void} */
export const setClock = (seconds, isNewTurn) => {
	const left = (seconds ?? 0) * 1000;
	allowed = isNewTurn || !deadline ? left : Math.max(allowed, left);
	deadline = seconds === null ? 0 : performance.now() + left;
	clearInterval(ticking);
	if (deadline) ticking = setInterval(tick, 100);
	tick();
};
