// Rounds against the house.
import { $, field, fill } from "../lib/dom.js";
import { amount, coins, count, percent, times, title } from "../lib/format.js";

import { play } from "../lib/sound.js";
import { save, saveLatest } from "../lib/storage.js";
import { offerSeed, ticket, witness } from "../panels/fairness.js";
import { progression } from "../panels/odds.js";
import { support } from "../proof/draw.js";
import { ask, emit, move, on, peek, session } from "../session.js";
import { drawBoard, focusBoard, nextPrize } from "./board.js";
import { drawLadder } from "./ladder.js";
import { drawReels, Showing } from "./reels.js";
import { obstacle, setUp, setup } from "./setup.js";
import { actions, ending, readouts, say } from "./stage.js";

/** @type {Record<string, string>} */
const BLURBS = {
	pattern: "Mines that follow a rule.",
	classic: "Plain mines, on a board of your size.",
	ladder: "Twelve steps up, and sometimes Rain.",
	cascade: "A slot whose wins fall away to make room for more.",
};

let active = false;
/** @type {Round | undefined} */
let round;
/** @type {Odds[]} */
let odds = [];
/** @type {Showing | undefined} */
let showing;
/** @type {[string, string?] | undefined} */
let news;

export function openSolo(/** @type {string} */ game) {
	active = true;
	fill($("title"), title(game));
	fill($("blurb"), BLURBS[game]);
	setUp(game);
}

export function closeSolo() {
	showing?.pause();
	active = session.showing = false;
	session.unshown = 0;
	round = showing = news = undefined;
}

export const skipCascade = () => showing?.playing && showing.go(Infinity, false);

/** Play a cascade round out, from one of its frames. @type {(ended: Round, from: number) => void} */
export const showCascade = (ended, from) => {
	const { paytable } = session.games[ended.game];
	if (!paytable) return;
	const current = new Showing(paytable, ended, () => {
		session.showing = !current.done;
		session.unshown = ended.payout - current.frame.paid;
		save("unfinished", current.done ? null : { commitment: ended.proof?.commitment, frame: current.at });
		if (current.done) emit("ended", { round: ended });
		emit("change");
	});
	saveLatest("review", ended, 12);
	[round, showing] = [ended, current];
	current.go(from, true);
};

/** @type {(op: string, fields?: object) => Promise<void>} */
const send = async (op, fields) => {
	const before = round;
	const asked = ask(op, fields);
	// Sent right behind the move, so that both take one round trip.
	const next = op !== "bank" && !session.games[setup.game].paytable ? peek("odds") : null;
	const now = (await asked).round;
	if (op === "start") witness(now.id);
	odds = (await next)?.odds ?? [];
	if (now.stages) return showCascade(now, 0);
	round = now;
	session.inRound = now.status === "open" && session.online;
	const steps = now.step ?? now.revealed?.length ?? 0;
	const rain = op === "reveal" ? (now.rain ?? 0) - (before?.rain ?? 0) : 0;
	const rained = rain ? `Rain adds ${times(rain / 100)}! ` : "";
	if (now.status === "open") {
		const onward = now.eligible ? "Pick a cell" : "Climb";
		news = [steps ? `${rained || "Safe. "}${onward}, or bank ${coins(now.quote)}.` : `${onward}.`];
		return play(rain ? "rain" : steps ? "safe" : "tick", steps);
	}
	const [text, tone] = ending(now);
	news = [rained + text, tone];
	play(tone === "win" || tone === "loss" ? tone : "tick");
	save("unfinished", null);
	emit("ended", { round: now });
};

const start = () =>
	move(async () => {
		const { game, stake, options } = setup;
		await send("start", { game, stake, options, ...offerSeed() });
		if (round?.eligible) focusBoard();
	});
const bank = () => move(() => send("bank"));
const pick = (/** @type {number} */ cell) => move(() => send("reveal", { cell }));
const climb = () =>
	move(() => {
		if (round) witness(round.id, round.step, odds[0]?.chance);
		return send("reveal");
	});

function draw() {
	if (!active) return;
	const { name, ladder, paytable } = session.games[setup.game];
	const open = session.inRound ? round : undefined;
	const canStart = session.online && !open && !obstacle() && start;
	const starting = open ? "Start" : obstacle() || `${paytable ? "Spin" : "Start"} for ${coins(setup.stake)}`;
	field("setup").disabled = !!open || session.busy || session.showing;
	ticket(session.commitment, !!open);
	if (paytable) {
		actions(showing?.playing ? ["", "Skip to the result", skipCascade] : ["primary", starting, canStart]);
		if (showing) return;
		drawReels(paytable);
		readouts({ Stake: coins(setup.stake), Sequence: "–", "Paid so far": "–" });
		return say("Three alike from the left start a cascade.");
	}
	const worth = round?.quote ?? round?.payout;
	const quote = { [round && !open ? "Paid" : "Quote"]: worth === undefined ? "–" : amount(worth) };
	const next = open ? odds : name === "pattern" ? [] : progression().slice(0, 1);
	const chance = next[0] ? percent(next[0].chance) : "–";
	if (ladder) drawLadder(ladder, round, open && odds[0], progression());
	else
		drawBoard({
			game: name,
			options: setup.options,
			cells: round,
			odds: open && odds,
			pick: open && pick,
			hint: "Press Start first.",
		});
	const boards = name === "pattern" && count(round?.support ?? support(setup.options.mines).length);
	readouts({
		...(boards ? { "Boards possible": boards } : { "Next chance": chance }),
		...quote,
		"Next prize": nextPrize(next),
	});
	const banking = open?.can_bank ? `Bank ${coins(open.quote)}` : "Bank";
	actions(ladder && open ? ["primary", "Climb", climb] : ["primary", starting, canStart], [
		"bank",
		banking,
		open?.can_bank && bank,
	]);
	say(...(news ?? [session.online ? "Choose your stake, then start." : "Not connected."]));
}

on("change", draw);
on("setup", () => {
	round = showing = news = undefined;
});
on("offline", () => {
	if (round?.status === "open") [round, news] = [undefined, ["The round was cut off."]];
});
