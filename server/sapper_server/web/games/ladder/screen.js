// Ladder: steps up, and sometimes Rain.

import { table } from "../../lib/charts.js";
import { art, el, fill, set, tag, update } from "../../lib/dom.js";
import { share } from "../../lib/exact.js";
import { cents, percent, plural, times } from "../../lib/format.js";
import { assetsOf } from "../../lib/page.js";
import { TUNES } from "../../lib/sound.js";
import { WORD } from "../../proof/draw.js";
import replay, { ladderOf, multiplier, quoteAt, tiersOf } from "./rules.js";

/** A longer ladder shows the steps around the player. */
const IN_VIEW = 12;
const list = el("ol.ladder", { "aria-label": "Steps" });

function drawSteps(/** @type {View} */ { game, stake, round, odds: [next] }) {
	const ladder = ladderOf(game);
	const { targets } = ladder;
	const { step = 0, rain = 0, status } = round ?? {};
	const lowest = Math.max(0, Math.min(step - 4, targets.length - IN_VIEW));
	if (list.children.length !== targets.length) fill(list, ...targets.map(() => el("li")));
	targets.forEach((target, index) => {
		const ahead = index === step && (status === "lost" ? "slipped" : status === "open" && "next");
		const here = index === step - 1 && status !== "lost";
		const kind = here ? "here" : index < step ? "climbed" : ahead || "";
		// A round doesn't say which of the steps below had Rain.
		const rung = (!rain || index >= step - 1) && { step: index + 1, rain };
		const prize = rung && quoteAt(ladder, stake, rung);
		const wet = rung && multiplier(ladder, rung) - target;
		const note = kind === "slipped" ? "slipped" : kind === "next" && next && percent(next.chance);
		const row = set(/** @type {HTMLElement} */ (list.children[index]), {
			class: kind,
			"aria-current": here ? "step" : null,
			hidden: index < lowest || index >= lowest + IN_VIEW || null,
			"--height": targets.length > 1 ? (index - lowest) / (Math.min(targets.length, IN_VIEW) - 1) : 0.5,
		});
		update(
			row,
			[target, kind, prize, wet, note],
			!!wet && art("rain"),
			tag("b", times(target / 100), !!wet && tag("small", ` +${(wet / 100).toFixed(2)}`)),
			note && tag("small", note),
			!!prize && tag("span", cents(prize)),
		);
	});
}

/** It never rains on the top step. */
const canRain = (/** @type {Ladder} */ { rain, targets }) => rain.bound > 0 && targets.length > 1;
const shareOfWords = (/** @type {number} */ words) => `${+((100 * words) / WORD).toPrecision(3)}%`;

const rainRules = (/** @type {Ladder} */ ladder) => [
	tag(
		"p",
		`After ${shareOfWords(ladder.rain.bound)} of steps, `,
		tag("b", "Rain"),
		" falls. It adds to that step and to every one above, up to the top prize.",
	),
	table(
		["Rain adds", "Share of Rains"],
		tiersOf(ladder).map(({ adds, width }) => [times(adds / 100), shareOfWords(width)]),
	),
];

/** @type {GameScreen} */
export default {
	assets: assetsOf(import.meta.url),
	goal: () => "Climb to raise your prize, and bank it before you slip.",
	terms: (game) => ({
		"Next chance": "That the next step holds.",
		Quote: "What you get if you bank now.",
		...(canRain(ladderOf(game)) && { Rain: "A bonus on every step from there on." }),
	}),
	loss: "You slipped",
	rtp: ({ settings }) => ["Exact RTP", share(settings.rtp)],
	rules(game) {
		const ladder = ladderOf(game);
		const { targets } = ladder;
		return [
			tag(
				"p",
				`The ladder has ${plural(targets.length, "step")}. Each raises your prize, and a slip loses it. Bank after any step. At the top prize of ${times(Math.max(...targets) / 100)}, the round banks itself.`,
			),
			...(canRain(ladder) ? rainRules(ladder) : []),
			tag(
				"p",
				`Wherever you stop, the game returns ${percent(share(game.settings.rtp))} in the long run${canRain(ladder) ? ", Rain included" : ""}.`,
			),
		];
	},

	draw(view) {
		const { round, before, move } = view;
		const [next] = round ? view.odds : view.guide.progression;
		const rain = before ? (round?.rain ?? 0) - (before.rain ?? 0) : 0;
		const open = round?.status === "open";
		drawSteps(view);
		return {
			field: list,
			figures: { "Next chance": next ? percent(next.chance) : "–" },
			buttons: [{ label: "Climb", kind: "move", run: move && (() => move(0)) }],
			news: rain > 0 ? `Rain adds ${times(rain / 100)}!` : round?.step && open ? "It holds." : undefined,
			prompt: round?.step ? "Climb on, or bank." : "Climb the first step.",
			tune: rain > 0 && open ? TUNES.bonus : undefined,
		};
	},

	way: () => ({ steps: "Climb until you are there, and bank" }),
	replay,
};
