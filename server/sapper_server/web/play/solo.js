// Rounds against the house.
import { isCut, movesOf } from "../client/sapper.js";
import { $, field, fill, tag } from "../lib/dom.js";
import { amount, coins, nameOf, stakedOn } from "../lib/format.js";
import { play, TUNES } from "../lib/sound.js";
import { offerSeed, ticket } from "../panels/fairness.js";
import { guide } from "../panels/odds.js";
import { gameOf, keepForReview } from "../panels/records.js";
import { showRules } from "../panels/tabs.js";
import { termsOf } from "../proof/witness.js";
import { act, client, peek } from "../session/connection.js";
import { codeOf } from "../session/refusals.js";
import { change, emit, isConnected, on, session } from "../session/state.js";
import { remember, unfinished } from "../session/unfinished.js";
import { witness } from "../session/witnessed.js";
import { ending, whyEnded } from "./endings.js";
import { Showing } from "./playback.js";
import { screenOf } from "./screens.js";
import { drawStakeButton, hasBank, noteBanking, setUp, setup, useOptions, useTerms } from "./setup.js";
import { drawButtons, drawField, markNews, nextPrize, say } from "./stage.js";
import { Taps } from "./taps.js";

let active = false;
/** @type {Round | undefined} */
let round;
/** @type {Round | undefined} */
let before;
/** @type {Odds[]} */
let odds = [];
/** @type {Showing | undefined} */
let showing;
const taps = new Taps(
	(move) => round?.status === "open" && (move === "bank" ? round.can_bank : round.eligible?.includes(move) !== false),
	(move) => take(move === "bank" ? client.bank() : client.move(move)),
);

const chosenTerms = () => termsOf({ ...setup.game, ...setup, game: setup.game.name });

/** @returns {Promise<Place>} */
export async function openSolo(/** @type {Game} */ game) {
	const screen = await screenOf(game.name, game.source);
	setUp(game, screen);
	fill($("title"), nameOf(game.name));
	fill($("goal"), screen.goal(game));
	showRules();
	active = true;
	return { close, recall };
}

function close() {
	forget();
	active = false;
}

function forget() {
	showing?.skip();
	showing = round = undefined;
}

/** @type {NonNullable<Place["recall"]>} */
const recall = (cut, frame) => {
	if (cut.game !== setup.game.name || gameOf(cut)?.source !== setup.game.source || !gameOf(cut)) return false;
	if (cut.status === "open") useTerms(cut);
	// Only a round without choices is played out again.
	if (cut.id !== round?.id || round.status === "open") show(cut, setup.game.moves.length ? Infinity : frame);
	return true;
};

/** @type {(now: Round, from?: number) => void} */
const show = (now, from = 0) => {
	session.atStake = now.status === "open" && isConnected();
	if (now === round) return;
	showing?.pause();
	[before, round, odds] = [round?.id === now.id ? round : undefined, now, []];
	noteBanking(now);
	const noted = unfinished();
	if (noted?.seed) witness(noted.commitment, { id: now.id, made: movesOf(now) });
	if (now.status === "open") {
		remember(client.staked ?? null);
		fetchOdds(now);
	} else if (!setup.game.moves.length) keepForReview(now);
	showing = new Showing(setup.screen, now, now.payout ?? 0, () => stepped(now, noted));
	showing.go(from, true);
};

/** A round never waits for them. */
async function fetchOdds(/** @type {Round} */ of) {
	const reply = await peek("odds");
	if (round !== of || !reply) return;
	odds = reply.odds;
	change();
}

/** A frame of this round has come, or its present state. @type {(now: Round, noted: ReturnType<typeof unfinished>) => void} */
const stepped = (now, noted) => {
	const [done, open] = [!session.showing, now.status === "open"];
	if (!open) remember(noted && !done ? { ...noted, id: now.id, frame: showing?.at } : null);
	markNews();
	change();
	const drawing = setup.screen.draw(view());
	drawing.animate?.();
	const usual = !done ? [] : open ? TUNES[before ? "safe" : "tick"] : TUNES[ending(now, setup.screen)[1] || "tick"];
	play(drawing.tune ?? usual, open ? movesOf(now).length : 0);
	if (done && !open) emit("ended", { round: now });
	const first = document.querySelector("#field button[tabindex='0'], #moves [aria-disabled=false]");
	if (done && open && !before && first instanceof HTMLElement) first.focus({ preventScroll: true });
};

/** Show the answer to a start, a move or a bank. The player has been told of any foul in it. */
async function take(/** @type {Promise<unknown>} */ answer) {
	await answer.catch((error) => {
		if (codeOf(error) !== "foul") throw error;
	});
	if (active) show(/** @type {Round} */ (client.round));
}

const start = () =>
	act(async () => {
		const [{ game, stake, options }, { commitment }] = [setup, session];
		const seed = offerSeed(commitment, { terms: chosenTerms() });
		// The round may be open long before we hear of it.
		session.atStake = game.moves.length > 0;
		await take(client.start(game.name, stake, { options, seed })).catch((error) => {
			session.atStake = false;
			if (!isCut(error)) remember(null);
			throw error;
		});
	});

/** @returns {View} */
function view() {
	const { options, stake } = round ?? setup;
	const open = session.atStake && round?.status === "open" && !session.showing;
	return {
		game: (round && gameOf(round)) ?? setup.game,
		options,
		stake,
		round,
		before,
		frame: showing?.frame ?? Infinity,
		preview: setup.preview,
		odds: open ? odds : [],
		guide: guide(),
		waiting: taps.waiting,
		move: open ? (move, isStill) => taps.add(move, isStill) : undefined,
		choose: field("setup").disabled ? undefined : useOptions,
	};
}

/** @returns {Parameters<typeof say>} */
function news(/** @type {Drawing} */ { news, prompt }) {
	// A phone has no room for the panel that states the goal.
	const invitation = [
		tag("span.when-narrow", $("goal").textContent),
		tag("span.when-wide", "Choose your stake, and play."),
	];
	if (!round) return [invitation];
	if (session.showing) return [news];
	if (round.status === "open")
		return [session.atStake ? [news, news && " ", prompt] : "Your round is waiting for you."];
	const [text, tone] = ending(round, setup.screen);
	const cause = whyEnded(round) || news;
	return [[cause, cause && " ", text], tone];
}

function draw() {
	if (!active) return;
	const { screen } = setup;
	const now = view();
	const drawing = screen.draw(now);
	ticket(session.commitment, session.atStake);
	drawStakeButton(screen.verb ?? "Start", start);
	say(...news(drawing));
	const gradual = screen.frames && !screen.brief;
	const ended = round?.status !== "open" && (gradual || !session.showing) && round;
	const paid = {
		[gradual && session.showing ? "Paid so far" : "Paid"]: ended ? amount(ended.payout - session.unshown) : "–",
	};
	const staked = stakedOn(round ?? setup);
	const cost = { [(now.game.max_staked ?? 1) > 1 ? "Staked" : "Stake"]: staked ? coins(staked) : "–" };
	if (!hasBank()) {
		drawField(drawing, { ...cost, ...paid });
		const run = session.showing && (() => showing?.skip());
		return drawButtons(...(gradual ? [{ label: "Skip", note: "to the result", run }] : []));
	}
	const quote = now.move && round?.can_bank ? round.quote : undefined;
	drawField(drawing, {
		...("Staked" in cost && cost),
		...(ended ? paid : { Quote: quote === undefined ? "–" : amount(quote) }),
		"Next prize": nextPrize(round || screen.fromScenes ? now.odds : now.guide.progression.slice(0, 1)),
	});
	const bank = quote !== undefined && { note: coins(quote), run: () => taps.add("bank") };
	drawButtons(...(drawing.buttons ?? []), { label: "Bank", kind: "bank", ...bank });
}

on("change", draw);
on("wallet", forget);
on("online", () => round?.status === "open" && !client.resumed && forget());
on("setup", () => round && round.status !== "open" && termsOf(round) !== chosenTerms() && forget());
