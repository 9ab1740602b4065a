// Noting what a table shows before its seed is known, for Verify.
import { setup } from "../play/setup.js";
import { session } from "../session/state.js";
import { beginWitness, witness, witnessAt } from "../session/witnessed.js";

const entrantsOf = (/** @type {Seat[]} */ seats) =>
	seats.filter(({ status }) => status !== "waiting").map(({ id }) => id);

/** @type {(before: Table | undefined, now: Table) => void} */
export const witnessTable = (before, now) => {
	const { commitment, phase, seats, round, last } = now;
	const seen = witnessAt(commitment);
	/** @type {(seed: string, seats: Seat[]) => Partial<Witness>} */
	const board = (seed, seats) => ({ board: { seed, entrants: entrantsOf(seats), player: session.player.id } });
	if (phase === "staking" && !seen) beginWitness({ commitment, seed: "", shared: true });
	// One who leaves and comes back is a newcomer.
	if (phase === "staking" && seen?.seated)
		witness(commitment, { seated: seen.seated.filter((id) => seats.some((seat) => seat.id === id)) });
	if (round && !now.revealed.length && now.client_seed && !seen?.board)
		witness(commitment, { ...board(now.client_seed, seats), ...(!seen?.seed && { id: round.id }) });
	// A round without moves is over as it begins.
	if (last && before?.phase === "staking" && last.proof.commitment === before.commitment && !setup.game.moves.length)
		witness(before.commitment, board(last.proof.client_seed, last.seats));
};
