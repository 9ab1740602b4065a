// A seat at a table, or a place to watch it from.
import { $, copy, field, fill, set } from "../lib/dom.js";
import { amount, coins, count, variant, who } from "../lib/format.js";
import { notify } from "../lib/page.js";
import { play } from "../lib/sound.js";
import { save } from "../lib/storage.js";
import { offerSeed, ticket, witness, witnessBoard } from "../panels/fairness.js";
import { support } from "../proof/draw.js";
import { ask, emit, move, on, peek, session } from "../session.js";
import { drawBoard, nextPrize } from "./board.js";
import { tableLink } from "./lobby.js";
import { drawSeats } from "./seats.js";
import { obstacle, setUp, setup } from "./setup.js";
import { actions, ending, readouts, say } from "./stage.js";

/** @type {Table | undefined} */
let table;
/** @type {Odds[]} */
let odds = [];
/** This player's last round here, until they enter another. @type {Round | undefined} */
let result;
/** An event can overtake a reply, so the table is taken from events. @type {Table | undefined} */
let newest;
let deadline = 0;
let allowed = 1;
let ticking = 0;

const mySeat = () => table?.seats.find(({ id }) => id === session.player.id);
const moment = () => `${table?.commitment} ${table?.phase} ${table?.picker} ${table?.revealed}`;

/** @type {(op: "sit" | "watch", name: string, game: string, options: Options) => Promise<void>} */
export const openTable = async (op, name, game, options) => {
	newest = undefined;
	const { table: joined } = await ask(op, { table: name, game, options });
	fill($("title"), joined.name);
	fill($("blurb"), variant(joined));
	setUp(joined.game, joined.options);
	$("at-table").hidden = $("clock").hidden = false;
	ticking = setInterval(tick, 100);
	arrive(newest ?? joined);
};

export async function closeTable() {
	const left = table;
	table = result = undefined;
	$("at-table").hidden = $("clock").hidden = true;
	clearInterval(ticking);
	if (left) await peek("stand");
}

function arrive(/** @type {Table} */ now) {
	const [before, steps] = [moment(), table?.revealed?.length ?? 0];
	table = now;
	witnessBoard(now);
	session.inRound = mySeat()?.status === "open";
	const left = (now.seconds_left ?? 0) * 1000;
	allowed = moment() !== before || !deadline ? left : Math.max(allowed, left);
	deadline = now.seconds_left === null ? 0 : performance.now() + left;
	if (moment() !== before) {
		if (now.picker === session.player.id) play("turn");
		else if ((now.revealed?.length ?? 0) > steps) play("safe", steps);
		if (now.phase !== "picking") odds = [];
		if (session.inRound && now.phase !== "staking") fetchOdds();
	}
	tick();
	emit("change");
}

async function fetchOdds() {
	const asked = moment();
	const reply = await peek("odds");
	if (moment() !== asked) return;
	odds = reply?.odds ?? [];
	emit("change");
}

function tick() {
	const left = Math.max(0, deadline - performance.now());
	const [bar, seconds] = $("clock").children;
	set(bar, { "--left": `${(100 * left) / (allowed || 1)}%` });
	seconds.textContent = deadline ? `${Math.ceil(left / 1000)} s` : "";
}

const enter = () =>
	move(() => {
		result = undefined;
		return ask("enter", { stake: setup.stake, ...offerSeed(table) });
	});
const pick = (/** @type {number} */ cell) => move(() => ask("reveal", { cell }));

/** @type {(table: Table, me?: Seat) => [string, string?]} */
const news = ({ phase, picker, seats }, me) => {
	const playing = me?.status === "open";
	if (phase === "staking") {
		if (playing) return ["You are in. The round begins when all have entered, or the time is up."];
		if (result) return ending(result);
		return [me ? "Enter to play the next board." : "You are watching. Waiting for stakes."];
	}
	const out = result ? `${ending(result)[0].replace(/\.?$/, ".")} ` : "";
	if (phase === "deciding")
		return [playing && !me.decided ? "Safe. Bank, or stay in?" : `${out}Waiting for the choices.`];
	if (picker === me?.id) return ["Your turn: pick a cell for everyone."];
	const name = who(seats.find(({ id }) => id === picker) ?? {}).textContent;
	return [`${out}\u2068${name}\u2069 is picking.`];
};

function draw() {
	if (!table) return;
	const { name, game, options, phase, picker, seats, last } = table;
	const me = mySeat();
	const playing = session.inRound ? me : undefined;
	/** @type {Cells} */
	const cells = phase === "staking" ? (playing ? {} : (last ?? {})) : table;
	const deciding = phase === "deciding" && !!playing && !playing.decided;
	drawBoard({ game, options, cells, odds: playing && odds, pick: !!playing && picker === playing.id && pick });
	const standing = `${seats.filter(({ status }) => status === "open").length} of ${seats.length}`;
	readouts({
		...(game === "pattern"
			? { "Boards possible": count(support(options.mines, cells.revealed).length) }
			: { In: standing }),
		"Your quote": playing ? amount(playing.quote) : "–",
		"Next prize": nextPrize(playing ? odds : []),
	});
	drawSeats(table);
	field("setup").disabled = !!playing || session.busy;
	ticket(table.commitment, !!playing);
	say(...news(table, me));
	if (!me)
		return actions([
			"primary",
			"Take a seat",
			session.online && (() => location.assign(tableLink({ name, game, options }))),
		]);
	actions(
		[
			"primary",
			playing ? "Entered" : obstacle() || `Enter for ${coins(setup.stake)}`,
			session.online && phase === "staking" && !playing && !obstacle() && enter,
		],
		["primary", "Stay", deciding && (() => move(() => ask("stay")))],
		["bank", playing?.quote ? `Bank ${coins(playing.quote)}` : "Bank", deciding && (() => move(() => ask("bank")))],
	);
}

$("invite").onclick = async () => table && (await copy(tableLink(table))) && notify("The table’s link is copied.");
$("leave").onclick = async () => {
	await move(async () => {
		const { round } = await ask("stand");
		table = undefined;
		if (round) notify(`You left the table. ${ending(round)[0]}`);
	});
	if (!table) location.hash = "tables";
};

on("change", draw);
on("table", (event) => {
	newest = event.table;
	if (table) arrive(newest);
});
on("round", ({ round }) => {
	result = round;
	session.inRound = false;
	witness(round.id);
	save("unfinished", null);
	const [, tone] = ending(round);
	play(tone === "win" || tone === "loss" ? tone : "tick");
	emit("ended", { round });
});
on("table_closed", () => {
	table = undefined;
	actions();
	notify("This table’s server has stopped.", { "Open it again": () => dispatchEvent(new Event("hashchange")) });
});
on("offline", () => {
	deadline = 0;
	draw();
	table = undefined;
});
