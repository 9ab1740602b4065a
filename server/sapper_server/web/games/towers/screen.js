// Towers: one trap on each floor. A round's moves are the doors opened, and its draws are the traps.

import { art, el, fill, fitted, set, tag, update } from "../../lib/dom.js";
import { share } from "../../lib/exact.js";
import { cents, percent, plural, times } from "../../lib/format.js";
import { buttonGrid, gridButtons } from "../../lib/grid.js";
import { range } from "../../lib/lists.js";
import { notify } from "../../lib/notices.js";
import { assetsOf } from "../../lib/page.js";
import replay, { prizeOn } from "./rules.js";

const TUNES = { gate: [-14, -9], stairs: [-2, 0, 3], trap: [-5, -13, -21, -29], top: [3, 7, 10, 15, 19, 22, 27] };
const LOOKS = {
	through: ["stairs", "the way up"],
	sprung: ["trap", "the trap that was sprung"],
	trap: ["trap", "the trap"],
	passed: ["door", "safe"],
	shut: ["door", "shut"],
};

const tower = el("ol.tower", { "aria-label": "Floors" });
const doorsOn = (/** @type {number} */ floor) =>
	/** @type {HTMLElement[]} */ ([...tower.children[floor].querySelectorAll("button")]);

/** How many floors these moves climb, and whether the next one met a trap. @type {(moves: number[], traps: number[]) => {floor: number, lost: boolean}} */
const climb = (moves, traps) => {
	const fall = traps.findIndex((trap, floor) => trap === moves[floor]);
	return { floor: fall < 0 ? traps.length : fall, lost: fall >= 0 };
};

/** @type {(door: number, opened?: number, trap?: number) => keyof typeof LOOKS} */
const lookOf = (door, opened, trap) => {
	if (trap === undefined) return "shut";
	if (door === trap) return door === opened ? "sprung" : "trap";
	return door === opened ? "through" : "passed";
};

/** @type {(floors: number, doors: number) => void} */
const build = (floors, doors) => {
	if (tower.children.length === floors && doorsOn(0).length === doors) return;
	const storey = (/** @type {number} */ floor) => {
		const grid = set(buttonGrid("div.doors", `Floor ${floor + 1}`), { "--columns": doors });
		fill(grid, ...gridButtons(doors));
		return tag("li", tag("span"), grid);
	};
	fill(tower, ...range(floors).map(storey));
};

/** Floor `faced` is drawn large, and has the tower's one Tab stop. @type {(view: View, faced: number, open?: (door: number) => void) => void} */
const drawFloors = ({ game, options: { doors }, stake, round }, faced, open) => {
	const { moves = [], draws = [] } = round ?? {};
	const reached = climb(moves, draws).floor;
	for (const [floor, storey] of /** @type {HTMLElement[]} */ ([...tower.children]).entries()) {
		const pays = prizeOn(game, doors, stake, floor + 1);
		const held = floor === reached - 1 && round?.status !== "lost";
		set(storey, {
			class: `${floor === faced ? "faced" : ""} ${held ? "held" : ""}`,
			"aria-current": floor === faced ? "step" : null,
		});
		update(storey.children[0], pays, fitted(pays ? cents(pays) : "–"));
		const buttons = doorsOn(floor);
		const stop = Math.max(0, buttons.indexOf(/** @type {HTMLElement} */ (document.activeElement)));
		buttons.forEach((button, door) => {
			const look = lookOf(door, moves[floor], draws[floor]);
			const run = floor === faced && open;
			set(button, {
				class: look,
				tabindex: floor === faced && door === stop ? 0 : -1,
				"aria-label": `Floor ${floor + 1}, door ${door + 1}: ${LOOKS[look][1]}`,
				"aria-disabled": !run,
			});
			update(button, look, art(LOOKS[look][0]));
			button.onclick = () => (run ? run(door) : !round && notify("Stake first, with the yellow button."));
		});
	}
};

/** @type {GameScreen} */
export default {
	assets: assetsOf(import.meta.url),
	goal: () => "Open a door on each floor, and bank before you meet a trap.",
	terms: () => ({
		"Beside a floor": "The prize for getting past it.",
		Quote: "What you get if you bank now.",
		Keys: "A door’s number, from 1, opens it.",
	}),
	loss: "A trap",
	rtp: ({ settings }) => ["Exact RTP", share(settings.rtp)],
	rules: ({ settings }) => [
		tag(
			"p",
			`The tower has ${plural(Number(settings.floors), "floor")}. On each, one door hides a trap, and the others lead up. Bank after any floor: a trap takes it all. The top floor banks itself.`,
		),
		tag(
			"p",
			`The fewer the doors, the faster the prize grows. Every way of playing returns ${percent(share(settings.rtp))} in the long run: you choose only the risk.`,
		),
	],

	draw(view) {
		const {
			game,
			options: { doors },
			stake,
			round,
			before,
			move: open,
		} = view;
		const floors = Number(game.settings.floors);
		const { moves = [], draws = [], status } = round ?? {};
		const { floor, lost } = climb(moves, draws);
		const faced = Math.min(floor, floors - 1);
		const rose = !lost && moves.length > (before?.moves?.length ?? Infinity);
		const top = floor === floors;
		build(floors, doors);
		drawFloors(view, faced, open);
		return {
			field: tower,
			figures: { "Next chance": !round || status === "open" ? percent(1 - 1 / doors) : "–" },
			keys: Object.fromEntries(range(doors).map((door) => [door + 1, open && (() => open(door))])),
			news: top
				? "The top!"
				: floor && status === "open"
					? `Past floor ${floor}, at ${times(prizeOn(game, doors, stake, floor) / stake)}.`
					: undefined,
			prompt: floor ? "Open another door, or bank." : "Open a door on the first floor.",
			tune: lost ? TUNES.trap : top ? TUNES.top : status !== "open" ? undefined : rose ? TUNES.stairs : TUNES.gate,
			animate: () =>
				rose &&
				tower.contains(document.activeElement) &&
				doorsOn(faced)[moves[floor - 1]].focus({ preventScroll: true }),
		};
	},

	way: () => ({ steps: "Open any doors until you are there, and bank" }),
	replay,
};
