// The screen of any game that has none of its own. All that it knows of the game is on the wire.
import { art, el, fill, set, tag, update } from "../../lib/dom.js";
import { cents, count, percent, spaced, title } from "../../lib/format.js";
import { buttonGrid, gridButtons, makeStop } from "../../lib/grid.js";
import { below, WORD } from "../../proof/draw.js";
import { check } from "../../proof/verify.js";
import { entries, paragraphs } from "./text.js";

/** Of a long list of moves or draws, the last so many. */
const LISTED = 12;

const display = el("div.display", { role: "group", "aria-label": "The round", tabindex: 0 });
const grid = buttonGrid("div.offers", "Moves");
const field = tag("div.general", display, grid);

const nameOf = (/** @type {string | number} */ name) => title(spaced(`${name}`));

/** @type {(label: string, items: string[]) => Child} */
const trail = (label, items) =>
	items.length > 0 &&
	tag(
		"div.trail",
		tag("b", label),
		items.length > LISTED && " …",
		...items.slice(-LISTED).flatMap((item) => [" ", tag("bdi", item)]),
	);

/** @type {(view: View, names: (string | number)[]) => Child[]} */
const contents = ({ game, round }, names) => {
	if (!round) return [art("fork"), ...paragraphs(game.about)];
	const { shown, moves = [], draws = [] } = round;
	if (!shown)
		return [
			art("fork"),
			tag("p.soft", "This round’s game has changed or gone, or had a mistake, so its play can’t be shown."),
		];
	const fields = entries(shown);
	return [
		...(fields.length ? [tag("dl.shown", ...fields)] : paragraphs(game.about)),
		trail(
			"Moves",
			moves.map((move) => nameOf(names[move] ?? move)),
		),
		trail("Draws", draws.map(String)),
	];
};

/** Only a certainty reads as 0% or 100%. */
function chanceOf(/** @type {Odds} */ { chance, estimated }) {
	const digits = chance % 1 && (chance < 0.1 || chance > 0.99) ? 1 : 0;
	return `${estimated ? "≈" : ""}${percent(chance < 1 ? Math.min(chance, 0.999) : 1, digits)}`;
}

/** Every move keeps its place, on offer or not. @type {(view: View, names: (string | number)[]) => void} */
const drawMoves = ({ round, odds, move, waiting }, names) => {
	const widest = Math.max(...names.map((name) => `${name}`.length));
	const most = widest > 12 ? 2 : widest > 4 ? 3 : 5;
	const columns = Math.ceil(names.length / Math.ceil(names.length / most));
	if (grid.children.length !== names.length) fill(grid, ...gridButtons(names.length));
	set(grid, { "--columns": columns || 1, class: `offers${names.length > 3 * columns ? " many" : ""}` });
	const buttons = /** @type {HTMLElement[]} */ ([...grid.children]);
	const fatal = round?.status === "lost" && round.moves?.at(-1);
	buttons.forEach((button, number) => {
		const offered = move && round?.eligible?.includes(number);
		const row = odds.find(({ cell }) => cell === number);
		const note = row && `${chanceOf(row)}${row.quote ? ` ${cents(row.quote)}` : ""}`;
		const name = nameOf(names[number]);
		set(button, {
			class: offered ? "move" : number === fatal ? "fatal" : null,
			"aria-disabled": !offered,
			title: name,
		});
		update(button, [name, note], tag("bdi", name), " ", tag("small", note));
		// What a move will mean is not known until the one before it is answered.
		button.onclick = () => offered && !waiting.length && move(number);
	});
	const first = buttons[round?.eligible?.[0] ?? 0];
	if (first && !round?.moves?.length && !grid.contains(document.activeElement)) makeStop(first);
};

/** @type {GameScreen} */
export default {
	assets: new URL(".", import.meta.url),
	goal: "One of this server’s own games. Read its rules, and press Start.",
	terms: ({ moves }) => ({
		...(moves.length > 0 && {
			"% on a move": "Its chance of not losing. With ≈, that comes from a sample.",
			"Prize on a move": "What you could then bank, or the mean if there are several.",
			Quote: "What you get if you bank now, where the game allows that.",
		}),
		Draws: "The random numbers of the round, as they came. They count from 0.",
	}),
	rules: ({ about, settings, source }) => [
		...paragraphs(about),
		Object.keys(settings).length > 0 && tag("div", tag("h3", "Settings"), tag("dl.shown.plain", ...entries(settings))),
		source && tag("p", tag("small", "The SHA-256 of the game’s file"), tag("code", source)),
	],
	odds: ({ moves }) => [
		tag(
			"p.soft",
			moves.length
				? "In a round, each move shows its own odds. Where the game is small enough to chart, the steps are for the first move on offer each time, with its likeliest prize."
				: "This game has no moves, so it has no steps to chart.",
		),
	],

	draw(view) {
		const { game, round } = view;
		// Before a round, the rules have the room.
		const names = round?.shown ? (round.names ?? game.moves) : [];
		update(display, [game.about, names, round], ...contents(view, names));
		drawMoves(view, names);
		return {
			field,
			prompt: round?.can_bank ? "Choose a move, or bank." : "Choose a move.",
			// Before a round, the page knows the prize of only one move.
			figures: !round && game.moves.length > 1 ? { Quote: "–", "Next prize": "–" } : {},
		};
	},

	way: ({ policy }) => ({
		steps: policy.startsWith("first:")
			? "Make the first move on offer, if any, until you are there, and bank"
			: "Play in the best way, which “sapper odds --target” works out",
	}),

	verify({ draws = [], totals = [], source }, next) {
		const sound = totals.length === draws.length && totals.every((n) => Number.isInteger(n) && n > 0 && n <= WORD);
		const listed = draws.slice(0, 4).map((draw, index) => `${count(draw)} (below ${count(totals[index])})`);
		const more = draws.length > listed.length ? `, and ${count(draws.length - listed.length)} more` : "";
		return [
			check(
				sound && draws.every((draw, index) => draw === below(next, totals[index])),
				draws.length ? `The seeds give every draw: ${listed.join(", ")}${more}.` : "The round lists no draw.",
				"The seeds give other draws.",
			),
			[
				null,
				`the range of each draw, what it led to, and the prize. They are the server’s word, since this page can’t run the game. Run “sapper verify${source ? " --game FILE" : ""}” on your downloaded history for those.`,
			],
		];
	},
};
