// What the chosen options offer. Every figure comes from the server.
import { bars, prizeTable, table } from "../lib/charts.js";
import { $, button, field, fill, tag } from "../lib/dom.js";
import { COIN, cents, parseAmount, percent, setting, times } from "../lib/format.js";
import { setup, useOptions } from "../play/setup.js";
import { ask } from "../session/connection.js";
import { reason } from "../session/refusals.js";
import { change, isConnected, on } from "../session/state.js";

/** A game whose states repeat has a thousand. */
const MOST_STEPS = 64;

/** @type {Guide} */
const UNKNOWN = { progression: [], prizes: [], prizes_policy: null };

let known = UNKNOWN;
/** The game, stake and options that it is for. */
let subject = "";
let timer = 0;
let asked = 0;

/** The prizes for the options and stake in hand, once the server has worked them out. */
export const guide = () => known;

function prizes() {
	const caption = known.prizes_policy ? "What a round pays, with the best play" : "What a round pays";
	return known.prizes.length ? [tag("h3", caption), prizeTable(known.prizes)] : [];
}

function charts() {
	const steps = known.progression.slice(0, MOST_STEPS);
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
	// A game of skill can take seconds to solve, and the odds of its moves would wait for that.
	const isOnStage = screen.fromScenes ? !game.moves.length : screen.way;
	if ($("odds").hidden && !isOnStage) return;
	// A multiple of the first stake means little once more has been staked.
	const aims = screen.way && (game.max_staked ?? 1) === 1;
	const own = screen.odds?.(game, stake, options) ?? [];
	if (!isConnected()) return only(...own, tag("p.soft", "All the odds will be here once you are connected."));
	if (known === UNKNOWN) only(...own, tag("p.soft", "Working it out…"));
	fill($("way"), tag("p.soft", "Working it out…"));
	try {
		const wanted = aims && typeof aim === "number" && !$("odds").hidden ? aim : undefined;
		const reply = await ask("guide", { game: game.name, stake, options, target: wanted });
		if (turn !== asked) return;
		known = reply;
		const all = [...charts(), ...own, ...prizes()];
		fill($("charts"), ...(all.length ? all : [tag("p.soft", "This game is too large for its prizes to be listed.")]));
		fill($("way"), ...(typeof aim === "string" ? [tag("p.bad", aim)] : wanted ? describe(reply.target) : []));
		$("aim").hidden = !aims;
		change();
	} catch (error) {
		if (turn === asked) only(...own, tag("p", reason(error), " ", button("Try again", refresh, { class: "link" })));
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
	const now = JSON.stringify([setup.game.name, setup.game.source, setup.game.settings, setup.stake, setup.options]);
	if (now === subject) return;
	[known, subject] = [UNKNOWN, now];
	fill($("charts"), tag("p.soft", "Working it out…"));
	$("aim").hidden = true;
	drawOdds();
});
on("online", drawOdds);
on("change", () => {
	field("way").disabled = field("setup").disabled;
});
