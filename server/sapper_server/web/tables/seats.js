// Who sits at a table, whose turn it is, and who banked at what.
import { $, el, fill, tag } from "../lib/dom.js";
import { cents, coins, times, title } from "../lib/format.js";
import { who } from "../lib/names.js";
import { hasBank } from "../play/setup.js";
import { session } from "../session/state.js";

const outcome = (/** @type {Seat} */ { status, stake, payout = 0, idle }) =>
	status === "banked" && stake
		? `${hasBank() ? "Banked at" : "Paid"} ${times(payout / stake)}`
		: title(idle ? "idle" : status);

/** @type {(seat: Seat, table: Table) => HTMLElement} */
const row = (seat, { phase, picker, last }) => {
	const { id, status, stake, quote, payout = 0, decided, away } = seat;
	const doing = {
		staking: "Entered",
		picking: id === picker ? "Picking" : "In",
		deciding: decided ? "Decided" : "Deciding",
	};
	// A bot enters again at once, which would wipe its result before anyone had read it.
	const before = phase === "staking" && status === "open" && last?.seats.find((other) => other.id === id);
	const about = tag(
		"span",
		who(seat, session.player.id),
		tag(
			"small",
			away ? "Away" : status === "open" ? doing[phase] : outcome(seat),
			tag(
				"span.more",
				!!stake && ` · stake ${coins(stake)}`,
				before && ` · last round: ${outcome(before).toLowerCase()}`,
			),
		),
	);
	const worth = quote || payout;
	return el(
		"li",
		{ "aria-current": id === picker || null, "data-status": seat.idle ? "idle" : status, "data-named": !!seat.name },
		about,
		!!worth && tag(payout > (stake ?? 0) ? "b.good.more" : "b.more", cents(worth)),
	);
};

export const drawSeats = (/** @type {Table} */ table) =>
	fill($("seats"), ...table.seats.map((seat) => row(seat, table)));
