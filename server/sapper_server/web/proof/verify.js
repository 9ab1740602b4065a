// Checking an ended round against its proof, and saying what was left unchecked.
import { words } from "./draw.js";
import { sha256 } from "./sha256.js";

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
/** @type {(passed: boolean, yes: string, no: string) => Check} */
export const check = (passed, yes, no) => [passed, passed ? yes : no];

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

/** @type {(round: Round, screen: GameScreen, game?: Game, witness?: Witness) => Check[]} */
export const verify = (round, screen, game, witness) => {
	const { proof } = round;
	// A mine ends a table’s board for everyone, so a lost round has its proof at once.
	if (!proof && round.status !== "lost" && (witness?.shared ?? game?.tables))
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
	checks.push(...screen.verify(round, words(proof), game, witness));
	checks.push([null, "the size of the prize. Run “sapper verify” on your downloaded history for that."]);
	return checks;
};
