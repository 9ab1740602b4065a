// A table in words: its rules, what the player should do, and what the others have just done.
import { tag } from "../lib/dom.js";
import { who } from "../lib/names.js";
import { ending } from "../play/endings.js";
import { setup } from "../play/setup.js";
import { session } from "../session/state.js";

export const rules = () => [
	tag(
		"p",
		tag("b", "At a table,"),
		" players share one round, each with a stake of their own. They take turns to move for all. Wherever banking is allowed, each banks or stays in secret. If you leave or your time runs out, you get your stake back if nothing has been shown yet; otherwise you are banked, or forfeit if that isn’t allowed. If your connection drops, your seat is kept until its time runs out. Once you have let two rounds pass, the table stops waiting for you, and a newcomer may take your seat if it is full.",
	),
];

/** `result` is the player's round on this board. @type {(table: Table, me: Seat | undefined, now: {chosen?: string, result?: Round, news?: string}) => [Child[], Tone?]} */
export const advice = ({ phase, picker, seats }, me, { chosen, result, news }) => {
	const first = news ? `${news} ` : "";
	const picking = [first, who(seats.find(({ id }) => id === picker) ?? {}), " is picking."];
	if (me?.status === "open") {
		if (phase === "staking") return [["You are in. The round begins when all have entered, or the time is up."]];
		if (phase === "picking") return [picker === me.id ? [first, "Your turn: pick for everyone."] : picking];
		return [[chosen ? `You chose to ${chosen}. Waiting for the others.` : `${first}Bank, or stay in?`]];
	}
	if (result) {
		const [text, tone] = ending(result, setup.screen);
		const next = phase === "staking" ? "You can enter the next round." : "You can enter when this round ends.";
		return [[me?.late && me.status !== "waiting" && "Your time ran out. ", text, " ", tag("small", next)], tone];
	}
	if (me?.idle) return [["You let two rounds pass, so the table does not wait for you."]];
	if (phase === "staking") return [[me ? "Enter to play the next round." : "You are watching. Waiting for stakes."]];
	const now = phase === "picking" ? picking : ["The players are choosing."];
	return [[...now, " ", me && tag("small", "You can enter when this round ends.")]];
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
