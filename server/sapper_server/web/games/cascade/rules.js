// Cascade, from its words.
import { range, sum } from "../../lib/lists.js";
import { below } from "../../proof/draw.js";

const SHORTEST_WIN = 3;

export const paytableOf = (/** @type {Game} */ game) => /** @type {Paytable} */ (game.paytable);

/** The board that follows a stage, or a fresh one. @type {(next: Words, paytable: Paytable, before?: Stage) => number[]} */
const refill = (next, { symbols }, before) => {
	const reels = range(5).map((reel) => {
		const kept = before?.board.filter((_, cell) => cell % 5 === reel && !before.removed.includes(cell)) ?? [];
		const total = sum(symbols, ({ weights }) => weights[reel]);
		const draw = () => {
			let left = below(next, total);
			return symbols.findIndex(({ weights }) => {
				left -= weights[reel];
				return left < 0;
			});
		};
		return [...range(3 - kept.length).map(draw), ...kept];
	});
	return range(15).map((cell) => reels[cell % 5][Math.floor(cell / 5)]);
};

/** The cells of a win. @type {(paytable: Paytable, win: {line: number, length: number}) => number[]} */
export const cellsOf = ({ lines }, { line, length }) => lines[line].slice(0, length).map((row, reel) => 5 * row + reel);

/** @type {(paytable: Paytable, board: number[], lineStake: number) => Stage["wins"]} */
const winsOn = (paytable, board, lineStake) =>
	paytable.lines.flatMap((_, line) => {
		const run = cellsOf(paytable, { line, length: 5 }).map((cell) => board[cell]);
		const [symbol] = run;
		const broken = run.findIndex((other) => other !== symbol && paytable.symbols[other].name !== "wild");
		const length = broken < 0 ? run.length : broken;
		const pay = paytable.symbols[symbol].pays[length - SHORTEST_WIN];
		return pay === undefined ? [] : [{ line, symbol, length, pay: pay * lineStake }];
	});

/** @type {(next: Words, paytable: Paytable, stake: number) => Stage[]} */
const spin = (next, paytable, stake) => {
	const { symbols, ladders, lines, ceiling } = paytable;
	/** @type {Stage[]} */
	const stages = [];
	let [free, room] = [0, ceiling * stake];
	for (let sequence = 0; sequence <= free; sequence++) {
		const ladder = sequence ? ladders.free : ladders.base;
		for (let depth = 0; room && depth < paytable.max_stages; depth++) {
			const board = refill(next, paytable, depth ? stages.at(-1) : undefined);
			const wins = winsOn(paytable, board, stake / lines.length);
			const removed = range(15).filter((cell) => wins.some((win) => cellsOf(paytable, win).includes(cell)));
			const multiplier = ladder[Math.min(depth, ladder.length - 1)];
			const payout = Math.min(room, multiplier * sum(wins, ({ pay }) => pay));
			const bags = board.filter((symbol) => symbols[symbol].name === "bag").length;
			const awarded = !free && bags >= paytable.bags_needed ? paytable.free_sequences : 0;
			stages.push({ sequence, board, wins, removed, multiplier, payout, awarded });
			[free, room] = [free + awarded, room - payout];
			if (!wins.length) break;
		}
	}
	return stages;
};

/** @type {Rules} */
export default function* play({ game, stake, word }) {
	const stages = word ? spin(word, paytableOf(game), stake) : [];
	return { prize: sum(stages, ({ payout }) => payout), shows: { stages } };
}
