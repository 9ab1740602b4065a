// Playing an ended round again, by a shipped game's own `rules.js`.
import { movesOf } from "../client/sapper.js";
import { below, words } from "./draw.js";

/**
 * Where the round stood at its start and after each of its moves, for as long as the rules allow them.
 * Without a proof, the draws are the record's own, and nothing is dealt ahead.
 * @type {(round: Round, game: Game, rules: Rules) => Position[]}
 */
export const replay = (round, game, rules) => {
	const word = round.proof && words(round.proof);
	/** @type {{moves: number[], draws: number[], totals: number[]}} */
	const log = { moves: [], draws: [], totals: [] };
	const draw = (/** @type {number} */ n) => {
		log.totals.push(n);
		log.draws.push(word ? below(word, n) : (round.draws?.[log.draws.length] ?? 0));
		return log.draws[log.draws.length - 1];
	};
	const play = rules({ ...round, game, draw, word });
	/** @returns {Position} */
	const reach = (move = 0) => {
		const { shows, ...position } = play.next(move).value;
		return { ...position, shows: structuredClone({ ...(round.moves && log), ...shows }) };
	};
	const path = [reach()];
	for (const move of movesOf(round)) {
		if (!path[path.length - 1].eligible?.includes(move)) break;
		log.moves.push(move);
		path.push(reach(move));
	}
	return path;
};
