// Checking an ended round against its proof, and saying what was left unchecked.
import { movesOf, sha256 } from "../client/sapper.js";
import { coins } from "../lib/format.js";
import { below, WORD, words } from "./draw.js";
import { replay } from "./replay.js";
import { asWitnessed, check, isUnproved } from "./witness.js";

/** @type {(ours: unknown, theirs: unknown) => boolean} */
const equal = (ours, theirs) => {
	if (!ours || !theirs || typeof ours !== "object" || typeof theirs !== "object") return ours === theirs;
	return Object.keys({ ...ours, ...theirs }).every((key) => equal(Reflect.get(ours, key), Reflect.get(theirs, key)));
};

/** A field that a record leaves out claims nothing. @type {(round: Round, fields: Partial<Round>) => boolean} */
const agrees = (round, fields) =>
	Object.entries(fields).every(([name, value]) => equal(value, Reflect.get(round, name) ?? value));

const hasShownDraw = (/** @type {Round} */ round) => !!(movesOf(round).length || round.draws?.length);

/** @type {(round: Round, game: Game) => boolean} */
const isOnOffer = ({ options, stake }, game) =>
	stake > 0 &&
	stake % (game.stake.step || 1) === 0 &&
	Object.entries(game.options).every(([name, { values }]) => values.includes(options[name]));

/** What each way of ending pays from this position. @type {(round: Round, end: Position) => Partial<Record<Status, number>>} */
const endings = (round, { eligible, prize }) => {
	if (!eligible) return prize ? { banked: prize } : { lost: 0 };
	return {
		banked: prize,
		forfeited: 0,
		voided: round.stake,
		...(!hasShownDraw(round) && { withdrawn: round.stake }),
	};
};

/** @type {(round: Round, game: Game, rules: Rules) => Check[]} */
const byTheRules = (round, game, rules) => {
	if (!isOnOffer(round, game)) return [[false, "The game does not offer this stake or these options."]];
	const path = replay(round, game, rules);
	const end = path[path.length - 1];
	const due = endings(round, end)[round.status];
	const forgone = round.status !== "banked" && end.eligible && end.prize;
	return [
		check(
			agrees(round, { ...end.shows, ...end.hidden }),
			round.proof ? "The seeds give all that was drawn and shown." : "What was shown follows from the moves.",
			"The seeds give other draws or results than were shown.",
		),
		check(
			path.length > movesOf(round).length && due !== undefined,
			"Each move was allowed, and the round ended as the rules say.",
			"On these seeds, the moves lead to another end.",
		),
		check(
			round.payout === (due ?? round.payout),
			`The rules pay ${coins(round.payout)}, as was paid.${forgone ? ` It was cut short where banking would have paid ${coins(forgone)}.` : ""}`,
			`The rules pay ${coins(due ?? 0)}, but ${coins(round.payout)} was paid.`,
		),
	];
};

/** For a game that this page can't run. @type {(round: Round, proof: Proof) => Check[]} */
const drawsAlone = ({ draws = [], totals = [], source }, proof) => {
	const next = words(proof);
	const sound = totals.length === draws.length && totals.every((n) => Number.isInteger(n) && n > 0 && n <= WORD);
	return [
		check(
			sound && draws.every((draw, index) => draw === below(next, totals[index])),
			draws.length ? "The seeds give every draw." : "The round lists no draw.",
			"The seeds give other draws or results than were shown.",
		),
		[
			null,
			`the range of each draw, what it led to, and the prize. They are the server’s word, since this page can’t run the game. Run “sapper verify${source ? " --game FILE" : ""}” on your downloaded history for those.`,
		],
	];
};

/** @type {(proof: Proof) => Check[]} */
const seeds = ({ server_seed, commitment, nonce = 0 }) => [
	check(
		sha256(server_seed) === commitment,
		"The server seed hashes to the commitment.",
		"The server seed has another hash.",
	),
	check(nonce === 0, "The nonce is 0.", `The nonce is ${nonce}, not 0: a server that picks it picks the draw.`),
];

/** Only a seat that has left a board on which others play on has no proof. @type {(round: Round, known: Known) => Finding} */
const withoutProof = (round, { game, rules, witness }) => {
	const missing = finding([[false, "The round came without a proof."]], "");
	if (!(witness ? witness.shared : (game?.tables ?? true)) || round.status === "lost" || round.mines || round.stages)
		return missing;
	if (["withdrawn", "voided"].includes(round.status) && !hasShownDraw(round)) {
		const back = check(round.payout === round.stake, "The stake was given back.", "The stake was not given back.");
		return finding([back], "Nothing was drawn, so there is nothing to prove");
	}
	const canFollow = game && rules && isOnOffer(round, game);
	// The last move or draw ends the round for all, and then the proof is there.
	if (canFollow && !replay(round, game, rules).at(-1)?.eligible) return missing;
	/** @type {Check} */
	const secret = [null, "the draws. A table’s seed stays secret until its last player is out."];
	return finding([...(game && rules ? byTheRules(round, game, rules) : []), secret], "No proof yet");
};

/** The headline is for a round that fails no check. @type {(checks: Check[], headline: string, proved?: boolean) => Finding} */
const finding = (checks, headline, proved = false) => {
	const failed = checks.some(([passed]) => passed === false);
	const rank = (/** @type {Check} */ [passed]) => [false, true, null].indexOf(passed);
	return {
		headline: failed ? "This round does not check out" : headline,
		tone: failed ? "bad" : proved ? "good" : null,
		checks: checks.toSorted((a, b) => rank(a) - rank(b)),
	};
};

/**
 * @typedef {{game?: Game, rules?: Rules, witness?: Witness}} Known Without its `game`, a round is a bare record.
 * @typedef {{headline: string, tone: "good" | "bad" | null, checks: Check[]}} Finding
 * @type {(round: Round, known: Known) => Finding}
 */
export const verify = (round, { game, rules, witness }) => {
	const { proof } = round;
	if (!proof) return withoutProof(round, { game, rules, witness });
	const checks = [...seeds(proof), ...asWitnessed(round, proof, witness)];
	if (!game) {
		checks.push([null, "the draws, the result and the prize. The game has since changed or gone, or had a mistake."]);
		return finding(checks, "Only the seeds could be checked");
	}
	checks.push(...(rules ? byTheRules(round, game, rules) : drawsAlone(round, proof)));
	if (!proof.client_seed && round.status !== "withdrawn") {
		checks.push([null, "that the server could not choose the outcome. The client seed is empty."]);
		return finding(checks, "No seed of yours went into this round");
	}
	if (witness && isUnproved(round, witness)) return finding(checks, "This board is unproved");
	if (!rules) return finding(checks, "The draws fit the seeds; the prize is not checked");
	return finding(checks, witness ? "The proof holds" : "The draws and the prize fit the seeds", true);
};
