// What the chosen options offer. Every figure comes from the server.
import { miniature } from "../games/board.js";
import { payline } from "../games/reels.js";
import { setup, useOptions } from "../games/setup.js";
import { bars, table } from "../lib/charts.js";
import { $, art, button, el, field, fill, range, svg, tag } from "../lib/dom.js";
import { COIN, cents, coins, count, parseAmount, percent, plural, reason, times, title } from "../lib/format.js";
import { ask, emit, on, session } from "../session.js";

/** @type {Step[]} */
let steps = [];
let timer = 0;
let asked = 0;

/** The prize after each reveal, for the options and stake in hand. */
export const progression = () => steps;

function charts() {
	const rows = steps.map((s) => [
		`${s.step}`,
		cents(s.quote),
		percent(s.chance),
		percent(s.compound),
		percent(s.rtp, 2),
	]);
	return [
		tag(
			"div.pair",
			bars(
				"Prize after each step",
				"prize",
				steps.map((s) => s.multiplier),
				times,
			),
			bars(
				"Chance of getting that far",
				"chance",
				steps.map((s) => s.compound),
				percent,
			),
		),
		setup.game === "pattern" && tag("p.soft", "For cells taken in reading order. Other orders give other prizes."),
		tag("details", tag("summary", "The figures"), table(["Step", "Prize", "This step", "So far", "RTP"], rows)),
	];
}

/** @type {(paytable: Paytable, estimate: NonNullable<Game["estimate"]>) => HTMLElement[]} */
const pays = ({ symbols, lines }, { rtp, uncertainty, rounds }) => {
	const paying = symbols.filter(({ pays }) => pays.length).reverse();
	const rows = paying.map(({ name, pays }) => [
		tag("span", art(name), title(name)),
		...pays.map((pay) => coins((pay * setup.stake) / lines.length)),
	]);
	const pictures = lines.map((line) => svg("svg", { viewBox: "0 0 5 3" }, payline(line)));
	return [
		tag(
			"p",
			`RTP is estimated at ${percent(rtp, 2)} ± ${(uncertainty * 100).toFixed(2)}, from ${count(rounds)} simulated rounds.`,
		),
		table(["A line pays", "3 alike", "4 alike", "5 alike"], rows),
		el("div.lines", { role: "img", "aria-label": `The ${lines.length} lines` }, ...pictures),
	];
};

function describe(/** @type {Way | null} */ way) {
	if (!way) return ["No round of this game pays that much."];
	const { chance, options, policy } = way;
	const [picker, stop] = policy.split(":");
	const order = picker.startsWith("order=") ? picker.slice(6).split(",").map(Number) : range(Number(stop) || 0);
	const how = options.mines
		? `Choose ${plural(options.mines, "mine")}, reveal ${plural(order.length, "cell")} and bank`
		: "Climb until you are there, and bank";
	const route = range(16).map((cell) => order.includes(cell) && `${order.indexOf(cell) + 1}`);
	const places = order.map((cell) => `row ${(cell >> 2) + 1}, column ${(cell % 4) + 1}`).join("; ");
	const use = () => !field("setup").disabled && useOptions(options);
	return [
		tag("p", `${how}. That works in `, tag("b", percent(chance)), " of rounds."),
		setup.game === "pattern" && miniature(`Reveal ${places}`, route),
		!setup.shared && options.mines !== setup.options.mines && button(`Use ${plural(options.mines, "mine")}`, use),
	];
}

async function refresh() {
	const { game, stake, options } = setup;
	const { paytable, estimate } = session.games[game];
	const turn = ++asked;
	$("aim").hidden = !!paytable;
	if (!stake) return fill($("charts"), "Check the stake.");
	if (paytable && estimate) return fill($("charts"), ...pays(paytable, estimate));
	let target;
	let fault = "";
	try {
		const multiplier = parseAmount(field("target").value.replace(/[x×]/i, "")) / COIN;
		if (multiplier <= 1) throw new Error("Aim for more than 1.");
		if (!$("odds").hidden) target = Math.min(Math.round(stake * multiplier), Number.MAX_SAFE_INTEGER);
	} catch (error) {
		fault = reason(error);
	}
	fill($("way"), tag("p.soft", "Working it out…"));
	try {
		const reply = await ask("guide", { game, stake, options, target });
		if (turn !== asked) return;
		steps = reply.progression;
		fill($("charts"), ...charts());
		fill($("way"), ...(target ? describe(reply.target) : [fault]));
		emit("change");
	} catch (error) {
		if (turn === asked) fill($("charts"), reason(error), button("Try again", refresh));
	}
}

/** Waits for a pause in the typing. */
export function drawOdds() {
	asked++;
	clearTimeout(timer);
	if (setup.game) timer = setTimeout(refresh, 120);
}

$("target").oninput = drawOdds;
on("setup", () => {
	steps = [];
	drawOdds();
});
