// Classic: plain mines, on a board of the player's size.
import { tag } from "../../lib/dom.js";
import { share } from "../../lib/exact.js";
import { percent, plural } from "../../lib/format.js";
import { assets, drawBoard, routeOf } from "../mines/board.js";
import replay from "./rules.js";

/** @type {GameScreen} */
export default {
	assets,
	goal: () => "Find gems to raise your prize, and bank it before you hit a mine.",
	terms: () => ({
		"Next chance": "That the next cell is safe. It is the same for all of them.",
		Quote: "What you get if you bank now.",
	}),
	loss: "A mine",
	coinValues: [1, 5, 10, 25, 50, 100, 500, 1000, 10_000].map((cents) => cents * 10_000),
	rtp: ({ settings }) => [
		settings.rake_per === "reveal" ? "RTP of each reveal" : "Exact RTP",
		1 - share(settings.rake),
	],
	rules: ({ settings }) => [
		tag(
			"p",
			"Mines lie anywhere on the board. Each safe cell raises your prize by the risk that you took. Bank whenever you like: a mine takes it all.",
		),
		tag(
			"p",
			`The house keeps ${percent(share(settings.rake))} of the prize `,
			settings.rake_per === "reveal" ? "at every reveal, so long rounds return less." : "once a round.",
		),
	],
	label: (option, value, { cells }) =>
		option === "cells" ? `${value ** 0.5}×${value ** 0.5}` : value < cells && `${value}`,

	draw(view) {
		const [next] = view.round ? view.odds : view.guide.progression;
		const scene = drawBoard(view, { size: view.options.cells, hints: false });
		return { ...scene, figures: { "Next chance": next ? percent(next.chance) : "–" } };
	},

	way: (way) => ({ steps: `Reveal any ${plural(routeOf(way).length, "cell").replace(/^1 /, "")}, and bank` }),
	replay,
};
