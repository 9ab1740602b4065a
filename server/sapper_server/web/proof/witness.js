// Holding an ended round against what this browser saw of it before it ended.
import { movesOf, sha256 } from "../client/sapper.js";
import { startsWith } from "../lib/lists.js";

/** @type {(passed: boolean, yes: string, no: string) => Check} */
export const check = (passed, yes, no) => [passed, passed ? yes : no];

/**
 * All that was agreed before a round, in a few bytes.
 * @type {(round: Pick<Round, "game" | "source" | "settings" | "stake" | "options">) => string}
 */
export const termsOf = ({ game, source, settings, stake, options }) =>
	sha256(JSON.stringify([game, source, settings, stake, options])).slice(0, 32);

/** A seat that left before any draw has no stake in the board. @type {(round: Round, witness: Witness) => boolean} */
export const isUnproved = ({ status }, { shared, board }) =>
	!!shared && !board && !["withdrawn", "voided"].includes(status);

/** @type {(round: Round, proof: Proof, witness: Witness) => Check[]} */
const solo = (round, proof, { seed, terms, made = [] }) => {
	const checks = [];
	if (seed || proof.client_seed)
		checks.push(
			check(seed === proof.client_seed, "Your own seed went into the draw.", "Your seed was left out of the draw."),
		);
	if (terms)
		checks.push(
			check(
				// It may have been played on in another browser.
				terms === termsOf(round) && startsWith(movesOf(round), made),
				`It has your ${made.length ? "stake, options and moves" : "stake and options"}, and the settings that were on offer.`,
				"It is not the round that you played.",
			),
		);
	return checks;
};

/** @type {(round: Round, proof: Proof, witness: Witness) => Check[]} */
const shared = (round, proof, witness) => {
	const { board, seed, seated = [] } = witness;
	/** @type {Check} */
	const limit = [null, "that no seat was the operator’s. Such a seat could know the board, and even choose it."];
	if (isUnproved(round, witness))
		return [[null, "that the board was fixed before the first move. Its client seed was not shown by then."], limit];
	if (!board) return [limit];
	const { entrants, player } = board;
	const digests = board.seed.split("|");
	// Whoever sat down since comes last.
	const stayed = seated.filter((id) => entrants.includes(id));
	const checks = [
		check(
			proof.client_seed === board.seed,
			"The client seed was fixed before the first move.",
			"The board was drawn from another client seed than you were shown.",
		),
		check(
			digests.length === entrants.length && startsWith(entrants, stayed),
			"It has one part for each entrant, in seat order.",
			"The client seed does not have one part for each entrant, in seat order.",
		),
	];
	const used = digests[entrants.indexOf(player)] === sha256(seed);
	// A watcher has no seed in it, nor has one who left before it began.
	if (seed && (entrants.includes(player) || witness.id === round.id))
		checks.push(check(used, "Your own seed went into the draw.", "Your seed was left out of its place in the draw."));
	return [...checks, limit];
};

/** @type {(round: Round, proof: Proof, witness?: Witness) => Check[]} */
export const asWitnessed = (round, proof, witness) => {
	if (!witness) return [[null, "that the commitment came first. This browser has no record of the round."]];
	const kept = witness.commitment === proof.commitment;
	return [
		check(kept, "That commitment was shown before the stake.", "You were shown another commitment."),
		...(witness.shared ? shared : solo)(round, proof, witness),
		...(witness.foul ? [/** @type {Check} */ ([false, `As it was played, ${witness.foul}.`])] : []),
	];
};
