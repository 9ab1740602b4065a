// Dice: one roll, at odds of the player's choosing. A round's one draw is its roll, in hundredths.

import { table } from "../../lib/charts.js";
import { art, el, set, tag, update } from "../../lib/dom.js";
import { share } from "../../lib/exact.js";
import { cents, percent, times } from "../../lib/format.js";
import { assetsOf } from "../../lib/page.js";
import replay, { prizeAt, ROLLS, wins } from "./rules.js";

const SIDES = ["Under", "Over"];
const [LEAST, MOST] = [1, 98];
const ROLL_MS = 450;
const TUNES = { rattle: [-7, -3, -8, -2, -6], hit: [7, 12, 19], miss: [-14, -19] };

const number = tag("b");
const result = tag("div.roll", art("die"), number);
const pin = tag("i.pin");
const slider = /** @type {HTMLInputElement} */ (
	el("input", { type: "range", min: 0, max: 100, "aria-label": "The roll to beat" })
);
const scale = el(
	"ol",
	{ "aria-hidden": true },
	...[0, 25, 50, 75, 100].map((mark) => el("li", { "--at": mark }, `${mark}`)),
);
const track = tag("div.track", pin, slider, scale);
const sides = SIDES.map(() => el("button"));
const field = tag(
	"div.dice",
	result,
	track,
	el("div.sides", { role: "group", "aria-label": "Which rolls win" }, ...sides),
);

/** From a chance to the roll that must be beaten, and back. @type {(value: number, side: number) => number} */
const mirror = (value, side) => (side ? 100 - value : value);
const exactly = (/** @type {number} */ chance) => percent((100 * chance) / ROLLS, 3);
const aim = (/** @type {Options} */ { chance, side }) => `${SIDES[side]} ${mirror(chance, side)}.00`;
const rolled = (/** @type {number} */ roll) => (roll / 100).toFixed(2);

/** The controls are never disabled outright, which would drop the focus. */
function drawChoice(/** @type {View} */ { options, choose }) {
	const { chance, side } = options;
	const edge = mirror(chance, side);
	set(track, { class: side ? "track over" : "track", "--edge": edge });
	set(slider, { "aria-valuetext": `${aim(options)}: ${exactly(chance)}`, "aria-disabled": !choose });
	slider.value = `${edge}`;
	slider.oninput = () => {
		const wanted = Math.min(MOST, Math.max(LEAST, mirror(+slider.value, side)));
		slider.value = `${edge}`;
		choose?.({ chance: wanted, side });
	};
	sides.forEach((button, other) => {
		const label = aim({ chance, side: other });
		update(set(button, { "aria-pressed": other === side, "aria-disabled": !choose }), label, label);
		button.onclick = () => choose?.({ chance, side: other });
	});
}

/** @type {GameScreen} */
export default {
	assets: assetsOf(import.meta.url),
	goal: () => "Slide to set your chance, and roll into the green.",
	terms: () => ({
		Chance: "That the roll lands in the green. The smaller it is, the larger the prize.",
		Keys: "The arrows move the slider.",
	}),
	verb: "Roll",
	brief: true,
	frames: () => [{ ms: ROLL_MS, paid: 0 }],
	rtp: ({ settings }) => ["Exact RTP", share(settings.rtp)],
	rules: ({ settings }) => [
		tag(
			"p",
			"One roll, from 0.00 to 100.00. Choose a number, and whether the roll must be under or over it. The number itself loses.",
		),
		tag(
			"p",
			`The smaller your chance, the larger the prize. Every choice returns ${percent(share(settings.rtp))} in the long run: you choose only the risk.`,
		),
	],
	odds(game, stake, { chance: chosen, side }) {
		const rows = [...new Set([chosen, LEAST, 5, 10, 25, 50, 75, 90, MOST])]
			.sort((a, b) => a - b)
			.map((chance) => {
				const pays = prizeAt(game, stake, chance);
				const cells = [aim({ chance, side }), exactly(chance), times(pays / stake), cents(pays)];
				return cells.map((cell) => (chance === chosen ? tag("b", cell) : cell));
			});
		return [table(["Roll", "Chance", "Pays", "Prize"], rows)];
	},

	draw(view) {
		const { game, options, stake, round, frame } = view;
		const rolling = frame === 0;
		const roll = rolling ? undefined : round?.draws?.[0];
		const kind = roll === undefined ? (rolling ? "rolling" : "idle") : wins(options, roll) ? "hit" : "miss";
		const text = roll === undefined ? "––.––" : rolled(roll);
		drawChoice(view);
		set(field, { class: `dice ${kind}` });
		update(number, text, text);
		if (roll !== undefined) set(pin, { "--at": roll / 100 });
		return {
			field,
			figures: { Chance: exactly(options.chance), Prize: stake ? cents(prizeAt(game, stake, options.chance)) : "–" },
			news: rolling ? "Rolling…" : roll === undefined ? undefined : `You rolled ${text}.`,
			tune: { rolling: TUNES.rattle, hit: TUNES.hit, miss: TUNES.miss, idle: undefined }[kind],
		};
	},
	replay,
};
