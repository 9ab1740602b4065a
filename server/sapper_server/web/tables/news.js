// A table in words: its rules, what the player should do, and what the others have just done.
import { tag } from "../lib/dom.js";
import { who } from "../lib/names.js";
import { setup } from "../play/setup.js";
import { ending } from "../play/stage.js";
import { session } from "../session/state.js";

/** @typedef {{round: Round, commitment: string}} Result The player's round on one board. */

export const rules = () => [
	tag(
		"p",
		tag("b", "At a table,"),
		" players share one board, each with a stake of their own. They take turns to reveal a cell for all. After a safe one, each banks or stays in secret. A mine loses for everyone still in. If your time runs out you are banked, or get your stake back if nothing is revealed yet. Once you have let two rounds pass, the table no longer waits for you, and a newcomer may take your seat if it is full.",
	),
];

/** @type {(table: Table, me?: Seat, chosen?: string, result?: Result) => [Child[], Tone?]} */
export const advice = ({ phase, picker, seats }, me, chosen, result) => {
	const picking = [who(seats.find(({ id }) => id === picker) ?? {}), " is picking."];
	if (me?.status === "open") {
		if (phase === "staking") return [["You are in. The round begins when all have entered, or the time is up."]];
		if (phase === "picking") return [picker === me.id ? ["Your turn: pick a cell for everyone."] : picking];
		return [[chosen ? `You chose to ${chosen}. Waiting for the others.` : "Safe. Bank, or stay in?"]];
	}
	if (result) {
		const [text, tone] = ending(result.round, setup.screen);
		const next = phase === "staking" ? "You can enter the next round." : "You can enter when this board ends.";
		return [[me?.late && me.status !== "waiting" && "Your time ran out. ", text, " ", tag("small", next)], tone];
	}
	if (me?.idle) return [["You let two rounds pass, so the table no longer waits for you."]];
	if (phase === "staking") return [[me ? "Enter to play the next board." : "You are watching. Waiting for stakes."]];
	const now = phase === "picking" ? picking : ["The players are choosing."];
	return [[...now, " ", me && tag("small", "You can enter when this board ends.")]];
};

/** What happened between two states of a table. @type {(before: Table, now: Table) => Child[]} */
export const happenings = (before, now) => {
	/** @type {(table: Table, id: string) => Seat | undefined} */
	const seatIn = (table, id) => table.seats.find((seat) => seat.id === id);
	/** @type {(seats: Seat[], did: string) => Child[]} */
	const tell = (seats, did) =>
		seats.filter(({ id }) => id !== session.player.id).flatMap((seat) => [who(seat), ` ${did}. `]);
	const late = now.seats.filter(({ id, late }) => late && seatIn(before, id)?.status === "open");
	const begun = before.phase === "staking" && now.phase !== "staking" && now.seats.some(({ late }) => late);
	return [
		...(begun ? ["Time to enter ran out. "] : []),
		...tell(late, "ran out of time"),
		...tell(
			before.seats.filter(({ id }) => !seatIn(now, id)),
			"left",
		),
		...tell(
			now.seats.filter(({ id }) => !seatIn(before, id)),
			"sat down",
		),
	];
};
