// Who sits at a table, whose turn it is, and who banked at what.
import { $, el, fill, tag } from "../lib/dom.js";
import { cents, coins, times, title, who } from "../lib/format.js";
import { session } from "../session.js";

const outcome = (/** @type {Seat} */ { status, stake, payout }) =>
	status === "banked" ? `Banked at ${times(payout / stake)}` : title(status);

/** @type {(seat: Seat, table: Table) => HTMLElement} */
const row = (seat, { phase, picker, last }) => {
	const { id, status, stake, quote, payout, decided } = seat;
	const doing = {
		staking: "Entered",
		picking: id === picker ? "Picking" : "In",
		deciding: decided ? "Decided" : "Deciding",
	};
	// A bot enters again at once, which would wipe its result before anyone had read it.
	const before = phase === "staking" && status === "open" && last?.seats.find((other) => other.id === id);
	const about = tag(
		"span",
		who(seat),
		id === session.player.id && " (you)",
		tag("small", status === "open" ? doing[phase] : outcome(seat), !!stake && ` · stake ${coins(stake)}`),
		before && tag("small", `Last round: ${outcome(before).toLowerCase()}`),
	);
	const worth = quote || payout;
	return el(
		"li",
		{ "aria-current": id === picker || null },
		about,
		!!worth && tag(payout > stake ? "b.good" : "b", cents(worth)),
	);
};

export const drawSeats = (/** @type {Table} */ table) =>
	fill($("seats"), ...table.seats.map((seat) => row(seat, table)));
