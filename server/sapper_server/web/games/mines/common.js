// What the screens of the mines games have in common, besides the board.
import { range } from "../../lib/dom.js";
import { check, PRIZE_UNCHECKED, same } from "../../proof/verify.js";

export const assets = new URL(".", import.meta.url);

/** Hold a round against the mines that its seeds give. @type {(round: Round, mines: number[]) => Check[]} */
export const checkBoard = ({ mines: shown, revealed = [], hit, status }, mines) => {
	const honest = !revealed.some((cell) => mines.includes(cell)) && mines.includes(hit ?? -1) === (status === "lost");
	return [
		check(same(mines, shown), "The seeds give exactly these mines.", "The seeds give other mines than were shown."),
		check(honest, "Each reveal had the result that this board gives.", "A reveal’s result does not fit this board."),
		PRIZE_UNCHECKED,
	];
};

/** @type {NonNullable<GameScreen["retrace"]>} */
export const retrace = ({ revealed = [], status }) =>
	range(revealed.length + 1)
		.slice(0, status === "lost" ? undefined : -1)
		.map((made) => ({ status: "open", revealed: revealed.slice(0, made) }));

/** The cells that a way reveals, in order. */
export function routeOf(/** @type {Way} */ { policy }) {
	const [picker, stop] = policy.split(":");
	return picker.startsWith("order=") ? picker.slice(6).split(",").map(Number) : range(Number(stop) || 0);
}
