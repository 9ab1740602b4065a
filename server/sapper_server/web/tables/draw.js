// A table on the stage: the game's own screen, with a seat's figures and buttons.
import { amount, coins } from "../lib/format.js";
import { ticket } from "../panels/fairness.js";
import { guide } from "../panels/odds.js";
import { drawStakeButton, hasBank, setup } from "../play/setup.js";
import { drawButtons, drawField, isSeen, nextPrize, say } from "../play/stage.js";
import { act, ask } from "../session/connection.js";
import { isFree, session } from "../session/state.js";
import { tableLink } from "./link.js";
import { advice } from "./news.js";
import { drawSeats } from "./seats.js";

/**
 * @typedef {import("./table.js").Here} Here
 * @typedef {{send(move: import("./table.js").Sent): unknown, enter(): unknown}} Actions
 */

/** The shared round or the last one. The player's own is the same at their stake, if it ran to the end. @returns {Partial<Round> | undefined} */
export function shownRound(/** @type {Here} */ { table, result }) {
	const last = table?.last?.round;
	const own =
		result?.round.proof && result.round.proof.commitment === last?.proof?.commitment && !setup.game.moves.length;
	return /** @type {Round | undefined} */ (table?.round ?? (session.atStake ? undefined : own ? result.round : last));
}

/** @type {(here: Here, table: Table, me: Seat | undefined, actions: Actions) => Action[]} */
const buttons = ({ present, sent, showing }, table, me, { send }) => {
	if (session.showing && !setup.screen.brief)
		return [{ label: "Skip", note: "to the result", run: () => showing?.skip() }];
	if (!me)
		return [
			{
				label: "Take a seat",
				kind: "move wide",
				run: present && isFree() && (() => location.assign(tableLink(table))),
			},
		];
	if (me.idle) return [{ label: "Wait for me", kind: "move wide", run: present && (() => act(() => ask("stay"))) }];
	if (!hasBank()) return [];
	const playing = session.atStake && me.status === "open";
	const deciding = table.phase === "deciding" && playing && !me.decided && sent === undefined && !session.showing;
	return [
		{
			label: "Stay",
			kind: "move",
			chosen: playing && sent === "stay",
			run: deciding && (() => isSeen() && send("stay")),
		},
		{
			label: "Bank",
			note: playing && me.quote && !session.showing ? coins(me.quote) : "",
			kind: "bank",
			chosen: playing && sent === "bank",
			run: deciding && (() => send("bank")),
		},
	];
};

/** @type {(here: Here, actions: Actions) => Drawing | undefined} */
export const drawTable = (here, actions) => {
	const { table, present, result, sent } = here;
	if (!table) return;
	const me = table.seats.find(({ id }) => id === session.player.id);
	const playing = session.atStake && me?.status === "open" && !session.showing ? me : undefined;
	const round = shownRound(here) ?? (session.atStake ? {} : undefined);
	const odds = playing ? here.odds : [];
	const choices = setup.game.moves.length > 0;
	const drawing = setup.screen.draw({
		game: setup.game,
		options: table.options,
		stake: (choices ? me?.stake : round?.stake) ?? setup.stake,
		round,
		before: here.before,
		frame: here.showing?.frame ?? Infinity,
		preview: setup.preview,
		odds,
		guide: guide(),
		waiting: [sent],
		move: playing && table.picker === playing.id ? (move) => isSeen() && actions.send(move) : undefined,
	});
	const paid = { Paid: result && !session.showing && !session.atStake ? amount(result.round.payout) : "–" };
	drawField(
		drawing,
		hasBank() ? { Quote: playing?.quote ? amount(playing.quote) : "–", "Next prize": nextPrize(odds) } : paid,
	);
	ticket(table.commitment, session.atStake);
	drawStakeButton("Enter", present && !!me && table.phase === "staking" && actions.enter);
	drawButtons(...buttons(here, table, me, actions));
	// The seats would give away how it ends.
	if (!session.showing) drawSeats(table);
	const chosen = sent === "bank" || sent === "stay" ? sent : undefined;
	if (session.showing) say(drawing.news);
	else if (present || result)
		say(...advice(table, present ? me : undefined, { chosen, result: result?.round, news: drawing.news }));
	else say(session.cutOff ? "Your seat is kept until its time runs out." : "You are not at the table just now.");
	return drawing;
};
