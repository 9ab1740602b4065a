// The player's return against what luck explains, and what that means.
import { figures, gauge } from "../lib/charts.js";
import { tag } from "../lib/dom.js";
import { count, percent, plural, stakedOn } from "../lib/format.js";
import { sum } from "../lib/lists.js";
import { isBare } from "./records.js";

/** With fewer rounds, returns are nothing like a normal distribution. A wider range would fit almost any game. */
const [FEWEST_ROUNDS, WIDEST_RANGE] = [30, 1];

/** @type {(own: number, band: number[]) => string} */
const meaning = (own, [low, high]) => {
	if (own >= low && own <= high) return "That is ordinary luck.";
	return `That is ${own < low ? "worse" : "better"} luck than usual. Honest play falls outside the range about one time in 20.`;
};

/** @type {(all: Round[], game: Game, screen: GameScreen) => Child[]} */
export const luck = (all, game, screen) => {
	const rounds = all
		.filter((round) => round.game === game.name && round.source === game.source && !isBare(round))
		.filter(({ status }) => !["voided", "withdrawn"].includes(status));
	if (!rounds.length) return [];
	const staked = sum(rounds, stakedOn);
	const own = sum(rounds, ({ payout }) => payout) / staked;
	const outlooks = rounds.map((round) => ({
		stake: round.stake,
		mean: stakedOn(round) / round.stake,
		variance: 0,
		...round.outlook,
	}));
	// Lucky rounds have more moves, so this centre itself moves with luck. It places the range, and is no RTP to quote.
	const centre = sum(outlooks, ({ stake, mean }) => stake * mean) / staked;
	const margin = (1.96 * Math.sqrt(sum(outlooks, ({ stake, variance }) => stake ** 2 * variance))) / staked;
	// A round's largest prize is never under its mean plus its variance over its mean.
	const top = sum(outlooks, ({ stake, mean, variance }) => stake * (mean + (variance / mean || 0))) / staked;
	const band = [Math.max(0, centre - margin), Math.min(top, centre + margin)];
	const telling = rounds.length >= FEWEST_ROUNDS && margin > 0 && 2 * margin < WIDEST_RANGE;
	const forfeits = sum(rounds, ({ status }) => +(status === "forfeited"));
	const [label, rtp] = screen.rtp?.(game) ?? [];
	const range = `${Math.floor(band[0] * 100)}–${count(Math.floor(band[1] * 100))}%`;
	const named = { "Your RTP": percent(own), ...(telling && { "Luck explains": range }) };
	return [
		tag("dl.readouts", ...figures({ ...named, ...(label && { [label]: percent(rtp ?? 0, 2) }) })),
		telling && gauge(own, centre, band),
		tag(
			"p",
			tag(
				"b",
				telling ? meaning(own, [centre - margin, centre + margin]) : "Too few rounds to tell luck from anything else.",
			),
			tag(
				"span.soft",
				` RTP is payouts over stakes. Yours is over ${plural(rounds.length, `${game.name} round`)}.`,
				forfeits > 0 && ` It counts ${plural(forfeits, "forfeit")} as lost, which is not luck.`,
			),
		),
	];
};
