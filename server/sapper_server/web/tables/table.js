// A seat at a table, or a place to watch it from.
import { $, copy, fill } from "../lib/dom.js";
import { amount, coins, variant } from "../lib/format.js";
import { named } from "../lib/names.js";
import { dismiss, notify } from "../lib/notices.js";
import { play, TUNES } from "../lib/sound.js";
import { ticket, witness, witnessBoard } from "../panels/fairness.js";
import { showRules } from "../panels/tabs.js";
import { remember, sendStake } from "../play/resume.js";
import { screenOf } from "../play/screens.js";
import { drawStakeButton, setUp, setup } from "../play/setup.js";
import { drawButtons, drawScene, ending, nextPrize, playEnding, say } from "../play/stage.js";
import { act, ask, peek } from "../session/connection.js";
import { change, emit, isConnected, isFree, on, session } from "../session/state.js";
import { setClock } from "./clock.js";
import { tableLink } from "./link.js";
import { advice, happenings, rules } from "./news.js";
import { drawSeats } from "./seats.js";

/** The table on the screen. @type {Table | undefined} */
let table;
/** An event can overtake a reply, so the table is taken from events. @type {Table | undefined} */
let newest;
/** Whether the server has us at it. If not, it is only the last that we saw. */
let present = false;
let capacity = Infinity;
/** @type {Odds[]} */
let odds = [];
/** What the player has sent in this turn. @type {"bank" | "stay" | "stand" | number | undefined} */
let sent;
/** It stays for as long as its board does. @type {import("./news.js").Result & {table: string} | undefined} */
let result;

const mySeat = () => table?.seats.find(({ id }) => id === session.player.id);
const turn = () => `${table?.commitment} ${table?.phase} ${table?.picker} ${table?.revealed}`;

/** @type {(op: "sit" | "watch", fields: object, seats?: number) => Promise<{place: Place, table: Table}>} */
export const openTable = async (op, fields, seats = Infinity) => {
	newest = undefined;
	const { table: joined } = await ask(op, fields);
	[present, capacity] = [true, seats];
	try {
		const game = /** @type {Game} */ (session.games.get(joined.game));
		setUp(game, await screenOf(game.name), joined.options);
	} catch (error) {
		await close();
		throw error;
	}
	fill($("title"), named(joined.name));
	fill($("goal"), variant(joined));
	fill($("happened"));
	showRules(...rules());
	$("play").classList.add("shared");
	// After a restart there is no last board, and the player has yet to read how theirs ended.
	const board = joined.last?.proof.commitment ?? result?.commitment;
	if (result?.table !== joined.name || ![joined.commitment, board].includes(result.commitment)) result = undefined;
	arrive(newest ?? joined);
	return { place: { close }, table: joined };
};

async function close() {
	const wasPresent = present;
	[table, present] = [undefined, false];
	setClock(null);
	$("play").classList.remove("shared");
	if (wasPresent) await peek("stand");
}

function arrive(/** @type {Table} */ now) {
	const [before, turnBefore] = [table, turn()];
	table = now;
	witnessBoard(now);
	session.atStake = present && mySeat()?.status === "open";
	const begun = now.phase !== "staking";
	const news = before ? happenings(before, now) : [];
	if (news.length || (begun && before?.phase === "staking")) fill($("happened"), ...news);
	if (begun && result?.commitment !== now.commitment) result = undefined;
	setClock(now.seconds_left, turn() !== turnBefore);
	if (turn() !== turnBefore) {
		const steps = now.revealed?.length ?? 0;
		if (now.picker === session.player.id) play(TUNES.turn);
		else if (steps > (before?.revealed?.length ?? steps)) play(TUNES.safe, steps);
		sent = undefined;
		if (now.phase !== "picking") odds = [];
		if (session.atStake && begun) fetchOdds();
	}
	change();
}

async function fetchOdds() {
	const asked = turn();
	const reply = await peek("odds");
	if (turn() !== asked) return;
	odds = reply?.odds ?? [];
	change();
}

/** @type {(move: NonNullable<typeof sent>, then?: (reply: Message) => void) => Promise<void>} */
const send = (move, then) =>
	act(async () => {
		sent = move;
		change();
		try {
			const reply = await (typeof move === "number" ? ask("reveal", { cell: move }) : ask(move));
			then?.(reply);
		} catch (error) {
			sent = undefined;
			throw error;
		}
	});

const enter = () =>
	act(async () => {
		// The stake may be taken long before we hear of it.
		change({ atStake: true });
		await sendStake("enter", { stake: setup.stake }, table).finally(() => {
			session.atStake = present && mySeat()?.status === "open";
		});
	});

/** @type {(table: Table, playing?: Seat) => View} */
const view = (table, playing) => {
	const { phase, picker, options, last } = table;
	return {
		game: setup.game,
		options,
		stake: setup.stake,
		round: phase !== "staking" ? table : playing ? {} : (last ?? undefined),
		odds: playing ? odds : [],
		steps: [],
		waiting: [sent],
		move: playing && picker === playing.id ? (cell = 0) => send(cell) : undefined,
	};
};

function draw() {
	if (!table) return;
	const { phase, seats, commitment } = table;
	const me = mySeat();
	const playing = session.atStake && me?.status === "open" ? me : undefined;
	const now = view(table, playing);
	drawScene(setup.screen.draw(now), {
		Quote: playing?.quote ? amount(playing.quote) : "–",
		"Next prize": nextPrize(now.odds),
	});
	drawSeats(table);
	ticket(commitment, session.atStake);
	const chosen = sent === "bank" || sent === "stay" ? sent : undefined;
	if (present || result) say(...advice(table, present ? me : undefined, chosen, result));
	else say(session.cutOff ? "The round was cut off." : "You are not at the table just now.");
	drawStakeButton("Enter", present && !!me && phase === "staking" && enter);
	if (!me) {
		const [full, link] = [seats.filter(({ idle }) => !idle).length >= capacity, tableLink(table)];
		const sit = present && isFree() && !full && (() => location.assign(link));
		return drawButtons({ label: full ? "Every seat is taken" : "Take a seat", kind: "move wide", run: sit });
	}
	if (me.idle)
		return drawButtons({ label: "Wait for me", kind: "move wide", run: present && (() => act(() => ask("stay"))) });
	const deciding = phase === "deciding" && !!playing && !playing.decided && !chosen;
	drawButtons(
		{ label: "Stay", kind: "move", chosen: !!playing && chosen === "stay", run: deciding && (() => send("stay")) },
		{
			label: "Bank",
			note: playing?.quote ? coins(playing.quote) : "",
			kind: "bank",
			chosen: !!playing && chosen === "bank",
			run: deciding && (() => send("bank")),
		},
	);
}

/** The line or the table is gone. */
function depart() {
	present = session.atStake = false;
	setClock(null);
}

$("invite").onclick = async () => table && (await copy(tableLink(table))) && notify("The table’s link is copied.");
$("leave").onclick = async () => {
	if (present)
		await send("stand", ({ round }) => {
			depart();
			result = undefined;
			if (round) notify(`You left the table. ${ending(round, setup.screen)[0]}`);
		});
	if (!present) location.hash = "tables";
};

on("change", draw);
on("table", (event) => {
	newest = event.table;
	if (table && present) arrive(newest);
});
// It comes ahead of the table that shows it, so `table` is still the turn in which the round ended.
on("round", ({ round }) => {
	if (table) result = { table: table.name, commitment: table.commitment, round };
	session.atStake = false;
	witness(round.id);
	remember(null);
	playEnding(round);
	emit("ended", { round });
});
on("table_closed", ({ reason }) => {
	depart();
	change();
	if (reason === "idle" && table) {
		location.replace(tableLink(table, "watch"));
		notify("The table is full, and a newcomer has your idle seat. You are watching.", { OK: dismiss });
	} else if (isConnected())
		notify("This table has closed.", { "Open it again": () => dispatchEvent(new HashChangeEvent("hashchange")) });
});
on("offline", depart);
on("wallet", () => {
	result = undefined;
});
