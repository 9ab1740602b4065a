// Rounds against the house.
import { $, field, fill, tag } from "../lib/dom.js";
import { amount, coins, title } from "../lib/format.js";
import { play, TUNES } from "../lib/sound.js";
import { ticket, witness } from "../panels/fairness.js";
import { progression } from "../panels/odds.js";
import { gameOf, isBare, keepForReview } from "../panels/records.js";
import { showRules } from "../panels/tabs.js";
import { startsWith, termsOf } from "../proof/verify.js";
import { act, ask, peek } from "../session/connection.js";
import { isCut } from "../session/refusals.js";
import { change, emit, isConnected, on, session } from "../session/state.js";
import { explain } from "./mistakes.js";
import { Playback } from "./playback.js";
import { remember, sendStake } from "./resume.js";
import { screenOf } from "./screens.js";
import { drawStakeButton, setUp, setup, useOptions } from "./setup.js";
import { drawButtons, drawScene, ending, nextPrize, playEnding, say } from "./stage.js";

/** Past this wait for an answer, more taps are more likely impatience than a wish to risk more. */
const PATIENCE_MS = 1000;

let active = false;
/** @type {Round | undefined} */
let round;
/** @type {Round | undefined} */
let before;
/** @type {Odds[]} */
let odds = [];
/** @type {(number | undefined)[]} */
let made = [];
let recalled = false;
/** @type {Playback | undefined} */
let playback;
/** The first is on its way, and the rest wait their turn. A game with one move needs no number. @type {(number | undefined | "bank")[]} */
let taps = [];

const chosenTerms = () => termsOf({ ...setup.game, ...setup, game: setup.game.name });

/** @returns {Promise<Place>} */
export async function openSolo(/** @type {Game} */ game) {
	const screen = await screenOf(game.name, game.source);
	setUp(game, screen);
	fill($("title"), title(game.name));
	fill($("goal"), screen.goal);
	showRules();
	active = true;
	return { close, recall };
}

function close() {
	active = false;
	// A round that a lost line cut off plays on when the line is back.
	if (playback?.playing && !session.cutOff) playback.go(Infinity, false);
	stopPlayback();
}

function stopPlayback() {
	playback?.pause();
	if (playback) playback = round = undefined;
	Object.assign(session, { showing: false, unshown: 0 });
}

/** @type {NonNullable<Place["recall"]>} */
const recall = (ended, frame) => {
	if (!active || ended.game !== setup.game.name || ended.source !== setup.game.source || !gameOf(ended)) return false;
	[round, before, recalled] = [ended, undefined, true];
	if (setup.screen.frames) playOut(ended, frame);
	else emit("ended", { round });
	return true;
};

/** @type {(ended: Round, from: number) => void} */
const playOut = (ended, from) => {
	const current = new Playback(setup.screen, gameOf(ended) ?? setup.game, ended, () => {
		Object.assign(session, { showing: !current.done, unshown: ended.payout - current.paid });
		remember(current.done ? null : { commitment: ended.proof?.commitment ?? "", frame: current.at });
		// Its result is drawn like that of any round, so that the screen can be used again.
		if (current.done && setup.screen.brief) playback = undefined;
		if (current.done) emit("ended", { round: ended });
		change();
	});
	keepForReview(ended);
	playback = current;
	current.go(from, true);
};

/** Take in the answer to a start, a move or a bank. @type {(asked: Promise<Message>, mayGoOn: boolean) => Promise<void>} */
const advance = async (asked, mayGoOn) => {
	// Sent right behind the move, so that both take one round trip.
	const next = mayGoOn ? peek("odds") : null;
	const now = (await asked).round;
	const open = now.status === "open";
	odds = open ? ((await next)?.odds ?? []) : [];
	[before, round, recalled] = [round?.id === now.id ? round : undefined, now, false];
	if (!before) {
		made = [];
		witness(now.id, { terms: chosenTerms() });
	} else if (now.draws && !startsWith(now.draws, before.draws ?? [])) witness(now.id, { redrawn: true });
	session.atStake = open && isConnected();
	if (setup.screen.frames) return playOut(now, 0);
	const scene = setup.screen.draw(view());
	scene.animate?.();
	if (open) return play(scene.tune ?? (before ? TUNES.safe : TUNES.tick), made.length);
	if (scene.tune) play(scene.tune);
	else playEnding(now);
	remember(null);
	emit("ended", { round: now });
};

async function start() {
	const { game, screen, stake, options } = setup;
	await act(async () => {
		// The round may be open long before we hear of it.
		session.atStake = !screen.frames;
		await advance(sendStake("start", { game: game.name, stake, options }), !screen.frames).catch((error) => {
			session.atStake = false;
			throw isCut(error) ? error : new Error(explain(error));
		});
	});
	const first = document.querySelector("#field button[tabindex='0'], #moves [aria-disabled=false]");
	if (session.atStake && first instanceof HTMLElement) first.focus({ preventScroll: true });
}

/** Taps are played in order, however fast they come. None outlives its round. */
function tap(/** @type {(typeof taps)[0]} */ move) {
	if (taps.includes("bank")) return;
	taps.push(move);
	if (taps.length > 1) return change();
	act(async () => {
		for (; taps.length && round?.status === "open"; taps.shift()) {
			const [next, sent] = [taps[0], performance.now()];
			if (next === "bank") await advance(ask("bank"), false);
			else if (next === undefined || round.eligible?.includes(next)) {
				witness(round.id, { moves: [...made, next] });
				await advance(ask("reveal", { cell: next }), true);
				made.push(next);
			}
			if (performance.now() - sent > PATIENCE_MS) taps = taps.filter((later, index) => !index || later === "bank");
			change();
		}
	}).then(() => {
		taps = [];
		change();
	});
}

/** @returns {View} */
function view() {
	const game = (round && gameOf(round)) ?? setup.game;
	const { options, stake } = round ?? setup;
	const open = session.atStake && round?.status === "open";
	return {
		game,
		options,
		stake,
		round,
		before,
		odds: open ? odds : [],
		steps: progression(),
		waiting: taps,
		move: open ? tap : undefined,
		choose: field("setup").disabled ? undefined : useOptions,
	};
}

/** A phone has no room for the panel that states the goal. */
const invitation = () => [
	tag("span.when-narrow", setup.screen.goal),
	tag("span.when-wide", "Choose your stake, and play."),
];

/** @returns {Parameters<typeof say>} */
function news(/** @type {Scene} */ { news, prompt }) {
	if (!round) return [invitation()];
	if (round.status === "open") return [session.atStake ? [news, news && " ", prompt] : "The round was cut off."];
	const [text, tone] = ending(round, setup.screen);
	const cause = recalled ? "You were cut off." : isBare(round) ? "This game has a mistake." : news;
	return [[cause, cause && " ", text], tone];
}

function draw() {
	if (!active) return;
	const { screen, stake } = setup;
	ticket(session.commitment, session.atStake);
	drawStakeButton(screen.verb ?? "Start", start);
	if (playback || (screen.frames && !screen.brief)) {
		const run = playback?.playing && (() => playback?.go(Infinity, false));
		drawButtons(...(screen.brief ? [] : [{ label: "Skip", note: "to the result", run }]));
		if (playback) return;
		drawScene(screen.draw(view()), { Stake: stake ? coins(stake) : "–", Paid: "–" });
		return say(invitation());
	}
	const now = view();
	const scene = screen.draw(now);
	const open = now.move && round;
	const ended = round?.status !== "open" && round;
	say(...news(scene));
	if (!(round?.names ?? now.game.moves).length) {
		drawButtons();
		return drawScene(scene, { Stake: now.stake ? coins(now.stake) : "–", Paid: ended ? amount(ended.payout) : "–" });
	}
	const worth = ended ? { Paid: amount(ended.payout) } : { Quote: open?.can_bank ? amount(open.quote) : "–" };
	drawScene(scene, { ...worth, "Next prize": nextPrize(round ? now.odds : now.steps.slice(0, 1)) });
	const bank = open?.can_bank ? { note: coins(open.quote), run: () => tap("bank") } : {};
	drawButtons(...(scene.buttons ?? []), { label: "Bank", kind: "bank", ...bank });
}

function forget() {
	stopPlayback();
	round = undefined;
}

on("change", draw);
on("wallet", forget);
on("setup", () => {
	if (round && (setup.shared || termsOf(round) !== chosenTerms())) forget();
});
