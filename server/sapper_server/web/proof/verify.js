// Checking an ended round against its proof, and saying what was left unchecked.
import { words } from "./draw.js";
import { sha256 } from "./sha256.js";

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
/** @type {(passed: boolean, yes: string, no: string) => Check} */
export const check = (passed, yes, no) => [passed, passed ? yes : no];

/** @type {(whole: unknown[], part: unknown[]) => boolean} */
export const startsWith = (whole, part) => same(whole.slice(0, part.length), part);

/** @type {Check} */
export const PRIZE_UNCHECKED = [
	null,
	"the size of the prize. Run “sapper verify” on your downloaded history for that.",
];

/**
 * All that was agreed before a solo round, in a few bytes.
 * @type {(round: Pick<Round, "game" | "source" | "settings" | "stake" | "options">) => string}
 */
export const termsOf = ({ game, source, settings, stake, options }) =>
	sha256(JSON.stringify([game, source, settings, stake, options])).slice(0, 32);

/**
 * Hold a round's status and payout against where its moves led. `over` is a win that banks itself.
 * @type {(round: Round, end: {lost: boolean, over: boolean, quote: number}) => Check}
 */
export const checkEnd = ({ status, stake, payout }, { lost, over, quote }) => {
	/** @type {Partial<Record<Status, number>>} */
	const due = lost ? { lost: 0 } : { ...((over || quote > 0) && { banked: quote }), ...(!over && { forfeited: 0 }) };
	return check(
		payout === (status === "voided" ? stake : due[status]),
		status === "voided" ? "The stake was given back." : "The result and the payout are what the rules give.",
		"The rules give another result or payout.",
	);
};

/** The first games tell their moves in fields of their own. A step has no number. */
function movesOf(/** @type {Round} */ { moves, revealed, hit, step, status }) {
	if (revealed) return hit === undefined ? revealed : [...revealed, hit];
	return moves ?? Array(step === undefined ? 0 : step + +(status === "lost"));
}

/** @type {(round: Round, witness: Witness) => Check[]} */
const asPlayed = (round, { terms, moves = [], redrawn }) => {
	if (!terms) return [];
	// The last move may never have arrived.
	const kept = terms === termsOf(round) && startsWith(moves, movesOf(round)) && !redrawn;
	const what = movesOf(round).length ? "stake, options and moves" : "stake and options";
	return [
		check(kept, `It has your ${what}, and the settings that were on offer.`, "It is not the round that you played."),
	];
};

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
	const ordered = digests.length === entrants.length && startsWith(entrants, stayed);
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

/** Without its `game`, a round is a bare record. @type {(round: Round, screen: GameScreen, game?: Game, witness?: Witness) => Check[]} */
export const verify = (round, screen, game, witness) => {
	const { proof } = round;
	// A mine ends a table’s board for everyone, so a lost round has its proof at once.
	if (!proof && round.status !== "lost" && (witness?.shared ?? !!round.revealed))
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
	checks.push(...(game ? screen.verify(round, words(proof), game) : []), ...(witness ? asPlayed(round, witness) : []));
	if (!game)
		checks.push([null, "the draws, the result and the prize. The game has since changed or gone, or had a mistake."]);
	return checks.sort(([a], [b]) => +(a === null) - +(b === null));
};
