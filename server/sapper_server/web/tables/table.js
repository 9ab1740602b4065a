// A seat at a table, or a place to watch it from.
import { isCut, misbanked } from "../client/sapper.js";
import { $, copy, fill } from "../lib/dom.js";
import { variant } from "../lib/format.js";
import { named } from "../lib/names.js";
import { dismiss, notify } from "../lib/notices.js";
import { play, TUNES } from "../lib/sound.js";
import { offerSeed } from "../panels/fairness.js";
import { showRules } from "../panels/tabs.js";
import { ending } from "../play/endings.js";
import { Showing } from "../play/playback.js";
import { screenOf } from "../play/screens.js";
import { noteBanking, setUp, setup } from "../play/setup.js";
import { markNews } from "../play/stage.js";
import { act, ask, client, peek } from "../session/connection.js";
import { change, emit, isConnected, on, session } from "../session/state.js";
import { remember, unfinished } from "../session/unfinished.js";
import { witness } from "../session/witnessed.js";
import { setClock } from "./clock.js";
import { drawTable, shownRound } from "./draw.js";
import { tableLink } from "./link.js";
import { happenings, rules } from "./news.js";
import { witnessTable } from "./witness.js";

/** @typedef {"bank" | "stay" | "stand" | number} Sent */

const here = {
	/** The table on the screen. @type {Table | undefined} */
	table: undefined,
	/** Whether the server has us at it. If not, it is only the last that we saw. */
	present: false,
	/** @type {Odds[]} */
	odds: [],
	/** What the player has sent in this turn. @type {Sent | undefined} */
	sent: undefined,
	/** The player's ended round. It stays for as long as its board does. @type {{round: Round, commitment: string, table: string} | undefined} */
	result: undefined,
	/** The shared round, one move ago. @type {Partial<Round> | undefined} */
	before: undefined,
	/** @type {Showing | undefined} */
	showing: undefined,
};
/** @typedef {typeof here} Here */

/** An event can overtake a reply, so the table is taken from events. @type {Table | undefined} */
let newest;

const isPlaying = () => here.present && here.table?.seats.find(({ id }) => id === session.player.id)?.status === "open";
const turn = (/** @type {Table | undefined} */ table) =>
	`${table?.commitment} ${table?.phase} ${table?.picker} ${table?.revealed}`;
const step = (/** @type {Table | undefined} */ table) => {
	const round = table?.round ?? table?.last?.round;
	return `${round?.id} ${round?.status} ${table?.round && table.revealed}`;
};

/** @type {(op: "sit" | "watch", fields: object) => Promise<{place: Place, table: Table}>} */
export const openTable = async (op, fields) => {
	newest = undefined;
	const { table: joined } = await ask(op, fields);
	here.present = true;
	try {
		const game = /** @type {Game} */ (session.games.get(joined.game));
		setUp(game, await screenOf(game.name, game.source), joined.options);
	} catch (error) {
		await close();
		throw error;
	}
	fill($("title"), named(joined.name));
	fill($("goal"), variant({ game: joined.game, options: joined.options }));
	fill($("happened"));
	showRules(...rules());
	$("play").classList.add("shared");
	// After a restart there is no last board, and the player has yet to read how theirs ended.
	const { result } = here;
	const board = joined.last?.proof.commitment ?? result?.commitment;
	if (result?.table !== joined.name || ![joined.commitment, board].includes(result.commitment)) here.result = undefined;
	arrive(newest ?? joined);
	return { place: { close }, table: joined };
};

async function close() {
	const wasPresent = here.present;
	here.showing?.skip();
	Object.assign(here, { table: undefined, present: false, showing: undefined });
	setClock(null);
	$("play").classList.remove("shared");
	if (wasPresent) await peek("stand");
}

function arrive(/** @type {Table} */ now) {
	const before = here.table;
	here.table = now;
	witnessTable(before, now);
	noteBanking(now.round);
	session.atStake = isPlaying();
	const news = before ? happenings(before, now) : [];
	if (news.length || before?.commitment !== now.commitment || !before.round !== !now.round)
		fill($("happened"), ...news);
	if (now.round && here.result?.commitment !== now.commitment) here.result = undefined;
	setClock(now.seconds_left, turn(now) !== turn(before));
	if (turn(now) !== turn(before)) {
		[here.sent, here.odds] = [undefined, step(now) === step(before) ? here.odds : []];
		markNews();
		if (now.picker === session.player.id) play(TUNES.turn);
		if (session.atStake && now.round) fetchOdds();
	}
	if (before && step(now) !== step(before)) advance(before, now);
	change();
}

/** The shared round has gone a step further. @type {(before: Table, now: Table) => void} */
const advance = (before, now) => {
	const own = here.result?.commitment === before.commitment ? here.result.round : undefined;
	// One who banked earlier has been paid already.
	const wasIn = !before.round || before.seats.some(({ id, status }) => id === session.player.id && status === "open");
	here.before = before.round && before.commitment === now.commitment ? /** @type {Round} */ (before.round) : undefined;
	playOut(wasIn && own?.status !== "withdrawn" ? own : undefined);
	if (!now.round && now.last && !own) emit("watched", { round: /** @type {Round} */ (now.last.round) });
};

/** With the player's own round, if this step has `ended` it. */
function playOut(/** @type {Round | undefined} */ ended) {
	here.showing?.pause();
	here.showing = new Showing(setup.screen, shownRound(here) ?? {}, ended?.payout ?? 0, () => {
		markNews();
		change();
		const drawing = drawTable(here, actions);
		drawing?.animate?.();
		if (ended && !session.showing) play(TUNES[ending(ended)[1] || "tick"]);
		else play(drawing?.tune ?? (here.table?.round ? TUNES.safe : []), here.table?.revealed.length);
	});
	here.showing.go(0, true);
}

async function fetchOdds() {
	const asked = step(here.table);
	const reply = await peek("odds");
	if (step(here.table) !== asked) return;
	here.odds = reply?.odds ?? [];
	change();
}

const actions = {
	/** @type {(move: Sent, then?: (reply: Message) => void) => Promise<void>} */
	send: (move, then) =>
		act(async () => {
			here.sent = move;
			change();
			try {
				const reply = await (typeof move === "number" ? ask("move", { move }) : ask(move));
				then?.(reply);
			} catch (error) {
				here.sent = undefined;
				throw error;
			}
		}),

	enter: () =>
		act(async () => {
			const { table } = here;
			if (!table) return;
			const seed = offerSeed(table.commitment, { shared: true, seated: table.seats.map(({ id }) => id) });
			// The stake may be taken long before we hear of it.
			change({ atStake: true });
			try {
				const { table: entered } = await client.enter(table, setup.stake, seed);
				// Entries are told in bursts, so the event that shows this one may be a moment behind.
				if (!isPlaying() && turn(here.table) === turn(table) && turn(entered) === turn(table)) arrive(entered);
			} catch (error) {
				if (!isCut(error)) remember(null);
				throw error;
			} finally {
				session.atStake = isPlaying();
			}
		}),
};

/** The line or the table is gone. */
function depart() {
	here.present = session.atStake = false;
	setClock(null);
}

async function leave() {
	if (here.present)
		await actions.send("stand", ({ round }) => {
			depart();
			here.result = undefined;
			if (round) notify(`You left the table. ${ending(round, setup.screen)[0]}`);
		});
	if (!here.present) location.hash = "tables";
}

$("invite").onclick = async () =>
	here.table && (await copy(tableLink(here.table))) && notify("The table’s link is copied.");
$("leave").onclick = () => {
	const round = here.table?.round;
	const forfeits = isPlaying() && round && !round.can_bank && (round.draws?.length || here.table?.revealed.length);
	if (!forfeits) return leave();
	notify("This round can’t be banked yet, so leaving forfeits your stake.", { Stay: dismiss, "Leave anyway": leave });
};

on("change", () => drawTable(here, actions));
on("table", (event) => {
	newest = event.table;
	if (here.table && here.present) arrive(newest);
});
on("round", ({ round }) => {
	const { table } = here;
	const commitment = unfinished()?.commitment ?? round.proof?.commitment ?? table?.commitment ?? "";
	const foul = here.sent === "bank" && misbanked(round);
	witness(commitment, { id: round.id });
	remember(null);
	session.atStake = false;
	if (table) here.result = { table: table.name, commitment, round };
	else notify(`Your round at the table has ended. ${ending(round)[0]}`, { OK: dismiss });
	// As a rule, the table that shows this end is still to come.
	if (table?.last?.proof.commitment === commitment) playOut(round);
	if (foul) emit("foul", { message: foul, staked: { commitment } });
	emit("ended", { round });
});
on("table_closed", ({ reason }) => {
	depart();
	change();
	if (reason === "idle" && here.table) {
		location.replace(tableLink(here.table, "watch"));
		notify("The table is full, and a newcomer has your idle seat. You are watching.", { OK: dismiss });
	} else if (isConnected())
		notify("This table has closed.", { "Open it again": () => dispatchEvent(new HashChangeEvent("hashchange")) });
});
on("offline", depart);
on("wallet", () => {
	here.result = undefined;
});
