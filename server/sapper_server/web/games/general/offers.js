// A button for each move that no tile has.
import { fill, fitted, set, tag, update } from "../../lib/dom.js";
import { coins, nameOf } from "../../lib/format.js";
import { buttonGrid, gridButtons, makeStop } from "../../lib/grid.js";
import { range } from "../../lib/lists.js";
import { session } from "../../session/state.js";

/** So few moves keep their places even before a round, and beside a board. */
const FEW = 6;

export const offers = buttonGrid("div.offers", "Moves");

/** The moves of this game that have been seen on tiles. */
let tiled = { game: "", moves: new Set() };

/** @type {(view: View, scene: Scene, total: number) => number[]} */
const listed = ({ game, round }, scene, total) => {
	const grids = scene.flatMap((part) => (part.kind === "grid" ? [part] : []));
	const onTiles = grids.flatMap(({ tiles }) => tiles.flatMap(({ move }) => move ?? []));
	if (tiled.game !== game.name) tiled = { game: game.name, moves: new Set() };
	for (const move of onTiles) tiled.moves.add(move);
	const needed = (/** @type {number} */ move) => !!round?.eligible?.includes(move) && !onTiles.includes(move);
	const keepsPlace = total <= FEW || (!!round?.id && !grids.length);
	return range(total).filter((move) => (keepsPlace && !tiled.moves.has(move)) || (needed(move) && !session.showing));
};

/** @type {(view: View, scene: Scene, notes: (move: number) => string[]) => void} */
export const drawOffers = (view, scene, notes) => {
	const { game, round, move } = view;
	const names = round?.names ?? game.moves ?? [];
	const numbers = listed(view, scene, names.length);
	const widest = Math.max(0, ...numbers.map((number) => `${names[number]}`.length));
	const most = widest > 12 ? 2 : widest > 7 ? 3 : widest > 4 ? 4 : 5;
	const columns = Math.ceil(numbers.length / Math.ceil(numbers.length / most)) || 1;
	if (offers.children.length !== numbers.length) fill(offers, ...gridButtons(numbers.length));
	set(offers, { "--columns": columns, class: `offers${numbers.length > 3 * columns ? " many" : ""}` });
	const buttons = /** @type {HTMLElement[]} */ ([...offers.children]);
	const runs = numbers.map((number, index) => {
		const place = round?.eligible?.indexOf(number) ?? -1;
		const cost = (move && round?.costs?.[place]) || 0;
		const short = cost > session.balance;
		const run = move && place >= 0 && !short && (() => move(number));
		const [name, note] = [nameOf(names[number]), short ? "Too few coins" : notes(number).join(" ")];
		const button = set(buttons[index], { class: run ? "move" : null, "aria-disabled": !run, title: name });
		update(
			button,
			[name, note, cost],
			tag("bdi", name),
			" ",
			cost > 0 && tag("i", fitted(`costs ${coins(cost)} `)),
			tag("small", note && fitted(note)),
		);
		button.onclick = run || null;
		return run;
	});
	const first = buttons[Math.max(0, runs.findIndex(Boolean))];
	if (first && !offers.contains(document.activeElement)) makeStop(first);
};
