// Checking an ended round against its proof, and saying what was left unchecked.
import { range } from "../lib/dom.js";
import { climb, MINES, refill, words } from "./draw.js";
import { sha256 } from "./sha256.js";

/** @typedef {{seed: string, entrants: string[], player: string}} Board A table, as it stood before the first pick. */
/** @typedef {{id: string, commitment: string, seed: string, shared: boolean, chances: number[], seated?: string[], board?: Board}} Witness What this page saw. */
/** @typedef {[passed: boolean | null, text: string]} Check Null is for what was not checked. */
/** @typedef {(round: Round, next: () => number, game: Game, witness?: Witness) => Check[]} Draw */

/** @type {(a: unknown, b: unknown) => boolean} */
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
/** @type {(passed: boolean, yes: string, no: string) => Check} */
const check = (passed, yes, no) => [passed, passed ? yes : no];

/** @type {Draw} */
const board = ({ game, options, mines: shown, revealed = [], hit, status }, next) => {
	const mines = MINES[game](next, options);
	const honest = !revealed.some((cell) => mines.includes(cell)) && mines.includes(hit ?? -1) === (status === "lost");
	return [
		check(same(mines, shown), "The seeds give exactly these mines.", "The seeds give other mines than were shown."),
		check(honest, "Each reveal had the result that this board gives.", "A reveal’s result does not fit this board."),
	];
};

/** @type {Draw} */
const ladder = ({ step = 0, rain, status, outlook }, next, game, witness) => {
	const claimed = { step, rain, slipped: status === "lost" };
	const chances = range(step + +claimed.slipped).map((i) => witness?.chances[i] ?? outlook?.chances[i] ?? 0);
	const drawn = game.ladder && climb(next, game.ladder, chances);
	return [
		check(same(drawn, claimed), "The seeds give this climb and this Rain.", "The seeds give another climb."),
		[null, `each step’s chance. It is the server’s figure, as given ${witness ? "before the step" : "now"}.`],
	];
};

/** @type {Draw} */
const cascade = ({ stages = [], settings, payout }, next, { paytable, settings: current }) => {
	if (!paytable || !same(settings, current)) return [[null, "the draw. The server has moved on to another paytable."]];
	const drawn = stages.every(({ board, sequence }, index) => {
		const before = stages[index - 1];
		return same(board, refill(next, paytable, before?.sequence === sequence ? before : undefined));
	});
	const sum = stages.reduce((total, stage) => total + stage.payout, 0);
	return [
		check(drawn && stages.length > 0, "The seeds give every symbol that fell.", "The seeds give other symbols."),
		check(sum === payout, "The stages add up to the payout.", "The stages do not add up to the payout."),
		[null, "which lines win, and when free sequences are due."],
	];
};

/** @type {Record<string, Draw>} */
const DRAWS = { pattern: board, classic: board, ladder, cascade };

export const entrantsOf = (/** @type {Table} */ { seats }) =>
	seats.filter(({ status }) => status !== "waiting").map(({ id }) => id);

/** A seat that left before any reveal has no stake in the board. @type {(round: Round, witness: Witness) => boolean} */
export const isUnproved = ({ revealed, status }, { shared, board }) =>
	shared && !board && (!!revealed?.length || status === "lost");

/** @type {(round: Round, proof: Proof, witness: Witness) => Check[]} */
const table = (round, proof, witness) => {
	const { board, seed, seated = [] } = witness;
	/** @type {Check} */
	const limit = [null, "that no seat was the operator’s. Such a seat could know the board, and even choose it."];
	if (isUnproved(round, witness))
		return [[null, "that the board was fixed before the first pick. Its client seed was not shown by then."], limit];
	if (!board) return [limit];
	const { entrants, player } = board;
	const digests = board.seed.split("|");
	const stayed = seated.filter((id) => entrants.includes(id));
	// Whoever sat down since comes last.
	const ordered = digests.length === entrants.length && same(entrants.slice(0, stayed.length), stayed);
	const used = digests[entrants.indexOf(player)] === sha256(seed);
	return [
		check(
			proof.client_seed === board.seed,
			"The client seed was shown before the first pick.",
			"The board was drawn from another client seed than you were shown.",
		),
		check(
			ordered,
			"It has one part for each entrant, in seat order.",
			"The client seed does not have one part for each entrant, in seat order.",
		),
		check(used, "Your own seed went into the draw.", "Your seed was left out of its place in the draw."),
		limit,
	];
};

/** @type {(round: Round, game: Game, witness?: Witness) => Check[]} */
export const verify = (round, game, witness) => {
	const { proof } = round;
	// A mine ends a table’s board for everyone, so a lost round has its proof at once.
	if (!proof && round.status !== "lost" && (witness?.shared ?? game.tables))
		return [[null, "anything. A table’s seed stays secret until its last player is out."]];
	if (!proof) return [[false, "The round came without a proof."]];
	const hashed = sha256(proof.server_seed) === proof.commitment;
	const checks = [check(hashed, "The server seed hashes to the commitment.", "The server seed has another hash.")];
	if (witness) {
		const kept = witness.commitment === proof.commitment;
		const used = witness.seed === proof.client_seed;
		checks.push(check(kept, "That commitment was shown before you staked.", "You were shown another commitment."));
		if (witness.shared) checks.push(...table(round, proof, witness));
		else checks.push(check(used, "Your own seed went into the draw.", "Your seed was left out of the draw."));
	} else checks.push([null, "that the commitment came first. This browser has no record of the round."]);
	checks.push(...DRAWS[round.game](round, words(proof), game, witness));
	checks.push([null, "the size of the prize. Run “sapper verify” on your downloaded history for that."]);
	return checks;
};
