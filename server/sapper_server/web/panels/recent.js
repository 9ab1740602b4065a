// What this game's last few rounds paid, in this visit.
import { $, fill, tag } from "../lib/dom.js";
import { stakedOn, times } from "../lib/format.js";
import { setup } from "../play/setup.js";
import { on } from "../session/state.js";

/** @type {Round[]} */
let rounds = [];

function draw(/** @type {Round[]} */ latest) {
	rounds = latest.slice(0, 100);
	const own = rounds.filter(({ game }) => game === setup.game?.name).slice(0, 5);
	const chips = own
		.map((round) => round.payout / stakedOn(round))
		.map((paid) => tag(paid > 1 ? "li.good" : "li", times(paid)));
	fill($("recent"), ...(chips.length ? [tag("small", "Your last rounds"), tag("ol.recent", ...chips)] : []));
}

on("ended", ({ round }) => draw([round, ...rounds.filter(({ id }) => id !== round.id)]));
on("setup", () => draw(rounds));
on("wallet", () => draw([]));
