// What the chosen options offer. Every figure comes from the server.
import { bars, table } from "../lib/charts.js";
import { $, button, field, fill, tag } from "../lib/dom.js";
import { COIN, cents, parseAmount, percent, setting, times } from "../lib/format.js";
import { explain } from "../play/mistakes.js";
import { setup, useOptions } from "../play/setup.js";
import { ask } from "../session/connection.js";
import { reason } from "../session/refusals.js";
import { change, isConnected, on } from "../session/state.js";

/** A game whose states repeat has a thousand. */
const MOST_STEPS = 64;

/** @type {Step[]} */
let steps = [];
let timer = 0;
let asked = 0;

/** The prize after each move, for the options and stake in hand. */
export const progression = () => steps;

function charts() {
	if (!steps.length) return [];
	const rows = steps.map((s) => [
		`${s.step}`,
		s.quote ? cents(s.quote) : "–",
		percent(s.chance),
		percent(s.compound),
		s.quote ? percent(s.rtp, 2) : "–",
	]);
	const [prizes, chances] = [steps.map((s) => s.multiplier), steps.map((s) => s.compound)];
	return [
		tag(
			"div.pair",
			bars("Prize after each step", "prize", prizes, times),
			bars("Chance of getting that far", "chance", chances, percent),
		),
		tag("details", tag("summary", "The figures"), table(["Step", "Prize", "This step", "So far", "RTP"], rows)),
	];
}

function describe(/** @type {Way | null} */ way) {
	const { game, screen } = setup;
	// The server gives up on a large game, and doesn't say so.
	if (!way) return [tag("p", "No way was found: no round pays that much, or there are too many ways to search.")];
	const { steps, picture } = screen.way?.(way) ?? {};
	const other = Object.entries(way.options).filter(([name, value]) => setup.options[name] !== value);
	const options = other.map((option) => setting(option, game)).join(" and ");
	return [
		tag(
			"p",
			options && `Choose ${options}. `,
			`${steps}. That works in `,
			tag("b", percent(way.chance)),
			" of rounds.",
		),
		picture,
		options && !setup.shared && button(`Use ${options}`, () => useOptions(way.options)),
	];
}

/** The payout to aim for, or why there is none. */
function target() {
	try {
		const multiplier = parseAmount(field("target").value.replace(/[x×]/i, "")) / COIN;
		return multiplier > 1
			? Math.min(Math.round(setup.stake * multiplier), Number.MAX_SAFE_INTEGER)
			: "Aim for more than 1.";
	} catch (error) {
		return reason(error);
	}
}

async function refresh() {
	const { game, screen, stake, options } = setup;
	const [turn, aim] = [++asked, target()];
	/** @type {(...parts: Child[]) => void} */
	const only = (...parts) => {
		fill($("charts"), ...parts);
		$("aim").hidden = true;
	};
	if (!stake) return only(tag("p.soft", "The odds depend on the stake. Check it first."));
	const own = screen.odds?.(game, stake, options) ?? [];
	if (!screen.way) return only(...own);
	if (!isConnected()) return only(tag("p.soft", "The odds will be here once you are connected."));
	fill($("way"), tag("p.soft", "Working it out…"));
	try {
		const wanted = typeof aim === "number" && !$("odds").hidden ? aim : undefined;
		const reply = await ask("guide", { game: game.name, stake, options, target: wanted });
		if (turn !== asked) return;
		steps = reply.progression.slice(0, MOST_STEPS);
		fill($("charts"), ...charts(), ...own);
		fill($("way"), ...(typeof aim === "string" ? [tag("p.bad", aim)] : wanted ? describe(reply.target) : []));
		$("aim").hidden = false;
		change();
	} catch (error) {
		if (turn === asked) only(tag("p", explain(error), " ", button("Try again", refresh, { class: "link" })));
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
on("change", () => {
	field("way").disabled = field("setup").disabled;
});
