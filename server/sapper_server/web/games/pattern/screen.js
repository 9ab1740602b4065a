// Pattern: mines that follow a rule.
import { art, tag } from "../../lib/dom.js";
import { share } from "../../lib/exact.js";
import { count, percent, plural } from "../../lib/format.js";
import { range } from "../../lib/lists.js";
import { assets, drawBoard, miniature, routeOf } from "../mines/board.js";
import replay, { support } from "./rules.js";

function squares() {
	const square = (/** @type {number} */ mines) =>
		tag(
			mines === 3 ? "figure.bad" : "figure",
			miniature(
				`A square with ${mines} of 4 mines`,
				range(4).map((cell) => cell < mines && art("mine")),
			),
			tag("figcaption", mines === 3 ? tag("b", "Never") : "Can be"),
		);
	return tag("div.squares", ...range(5).map(square));
}

/** It lies on the board until the first round. */
const primer = tag(
	"div.primer",
	tag("b", "No 2×2 square holds exactly three mines"),
	squares(),
	tag("p.soft", "So some cells are safer than others, and every gem tells you more."),
);
const field = tag("div.primed", primer);

/** @type {GameScreen} */
export default {
	assets,
	goal: () => "Find gems to raise your prize, and bank it before you hit a mine.",
	terms: () => ({
		"% on a cell": "Its chance of being safe. Under it is the prize if it is.",
		"Boards possible": "The layouts of mines that fit what you have seen. The fewer, the higher the prize.",
		Quote: "What you get if you bank now.",
	}),
	loss: "A mine",
	rtp: ({ settings }) => ["Exact RTP", share(settings.rtp)],
	rules: ({ settings }) => [
		tag(
			"p",
			"Reveal safe cells to raise your prize, and bank before you hit a mine. One rule shapes every board: ",
			tag("b", "no 2×2 square holds exactly three mines."),
		),
		squares(),
		tag(
			"p",
			`So cells differ in risk, and each reveal rules boards out. The fewer boards still possible, the higher the prize, up to ${count(share(settings.cap))}× the stake. Every way of playing returns ${percent(share(settings.rtp))} in the long run: you choose only the risk.`,
		),
	],
	odds: () => [tag("p.soft", "These are for cells taken in reading order. Other orders give other prizes.")],

	draw(view) {
		const { round, options } = view;
		const safe = round?.revealed ?? [];
		const isCertain = (/** @type {number} */ cell) => !support(options.mines, [...safe, cell]).length;
		const scene = drawBoard(view, { size: 16, hints: true, isCertain });
		if (scene.field.parentNode !== field) field.prepend(scene.field);
		if (round) primer.remove();
		const boards = { "Boards possible": count(round?.support ?? support(options.mines, safe).length) };
		// Before a round, the page knows the prize of only one cell.
		return {
			...scene,
			field,
			figures: boards,
			...(!round && { figures: { ...boards, Quote: "–", "Next prize": "–" } }),
		};
	},

	way(way) {
		const route = routeOf(way);
		const places = route.map((cell) => `row ${(cell >> 2) + 1}, column ${(cell % 4) + 1}`).join("; ");
		const picture = miniature(
			`Reveal ${places}`,
			range(16).map((cell) => route.includes(cell) && `${route.indexOf(cell) + 1}`),
		);
		return { steps: `Reveal ${plural(route.length, "cell")} as shown, and bank`, picture };
	},
	replay,
};
