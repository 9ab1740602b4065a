// Ladder: steps up, and sometimes Rain.
import { art, el, fill, range, set, tag, update } from "../../lib/dom.js";
import { cents, percent, times } from "../../lib/format.js";
import { TUNES } from "../../lib/sound.js";
import { WORD } from "../../proof/draw.js";
import { check, same } from "../../proof/verify.js";

const list = el("ol.ladder", { "aria-label": "Steps" });

function drawSteps(/** @type {View} */ { game, round, odds: [next], steps }) {
	const targets = game.ladder?.targets ?? [];
	const { step = 0, rain = 0, status, quote, payout } = round ?? {};
	if (list.children.length !== targets.length)
		fill(list, ...targets.map((_, index) => el("li", { "--height": index / (targets.length - 1) })));
	targets.forEach((target, index) => {
		const ahead = index === step && (status === "lost" ? "slipped" : status === "open" && "next");
		const here = index === step - 1 && status !== "lost";
		const kind = here ? "here" : index < step ? "climbed" : ahead || "";
		// Past Rain, only the server's figures for this step and the next are known.
		const prize = here ? (quote ?? payout) : ahead === "next" ? next?.quote : !rain && steps[index]?.quote;
		const wet = index >= step - 1 && Math.min(rain, Math.max(...targets) - target);
		const note = kind === "slipped" ? "slipped" : kind === "next" && next && percent(next.chance);
		update(
			set(/** @type {HTMLElement} */ (list.children[index]), { class: kind, "aria-current": here ? "step" : null }),
			[target, kind, prize, wet, note],
			!!wet && art("rain"),
			tag("b", times(target / 100), !!wet && tag("small", ` +${(wet / 100).toFixed(2)}`)),
			note && tag("small", note),
			!!prize && tag("span", cents(prize)),
		);
	});
}

/**
 * Attempt a step at each of these chances, until one slips.
 * @type {(next: Words, ladder: Ladder, chances: number[]) => {step: number, rain: number, slipped: boolean}}
 */
const climb = (next, { targets, rain: { bound, tiers, tier_bounds } }, chances) => {
	let rain = 0;
	for (const [step, chance] of chances.entries()) {
		if (next() >= chance * WORD) return { step, rain, slipped: true };
		if (targets[step] + rain < Math.max(...targets) && next() < bound) {
			const word = next();
			rain += tiers[tier_bounds.findIndex((limit) => word < limit)];
		}
	}
	return { step: chances.length, rain, slipped: false };
};

/** @type {GameScreen} */
export default {
	assets: new URL(".", import.meta.url),
	goal: "Climb to raise your prize, and bank it before you slip.",
	terms: {
		"Next chance": "That the next step holds.",
		Quote: "What you get if you bank now.",
		Rain: "A rare bonus on every step from there on.",
	},
	loss: "You slipped",
	rtp: ({ settings }) => ["Exact RTP", Number(settings.rtp)],
	rules: ({ settings }) => [
		tag(
			"p",
			"Each step up raises your prize, and a slip loses it. Bank after any step. Now and then ",
			tag("b", "Rain"),
			" falls and adds to every step from there on, up to the top prize.",
		),
		tag("p", `Wherever you stop, the game returns ${percent(Number(settings.rtp))} in the long run, Rain included.`),
	],

	draw(view) {
		const { round, before, move } = view;
		const [next] = round ? view.odds : view.steps;
		const rain = before ? (round?.rain ?? 0) - (before.rain ?? 0) : 0;
		drawSteps(view);
		return {
			field: list,
			figures: { "Next chance": next ? percent(next.chance) : "–" },
			buttons: [{ label: "Climb", kind: "move", run: move && (() => move()) }],
			news: rain ? `Rain adds ${times(rain / 100)}!` : round?.step && round.status === "open" ? "It holds." : undefined,
			prompt: round?.step ? "Climb on, or bank." : "Climb the first step.",
			tune: rain ? TUNES.bonus : undefined,
		};
	},

	way: () => ({ steps: "Climb until you are there, and bank" }),

	verify({ step = 0, rain, status, outlook }, next, game, witness) {
		if (!game?.ladder) return [[null, "the climb. The server no longer offers this game."]];
		const claimed = { step, rain, slipped: status === "lost" };
		const chances = range(step + +claimed.slipped).map((i) => witness?.chances[i] ?? outlook?.chances[i] ?? 0);
		return [
			check(
				same(climb(next, game.ladder, chances), claimed),
				"The seeds give this climb and this Rain.",
				"The seeds give another climb.",
			),
			[null, `each step’s chance. It is the server’s figure, as given ${witness ? "before the step" : "now"}.`],
		];
	},
};
