// How a round ended, in a player's words.
import { coins, stakedOn, times } from "../lib/format.js";

const isReload = () =>
	/** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"))[0]?.type === "reload";

/** @type {Record<string, string>} */
const REASONS = {
	dropped: "The connection was lost.",
	not_resumed: "Another program opened your wallet.",
	expired: "It was left open for too long.",
	store_went_back: "The server may have lost some of its records.",
	game_error: "This game has a mistake.",
	game_changed: "The game has changed since.",
	operator: "The operator ended it.",
	server_fault: "The server had a fault.",
};

/** Why a round was ended for its player, if it was. */
export const whyEnded = (/** @type {Round} */ { reason }) =>
	reason === "left" ? `You ${isReload() ? "reloaded" : "left"} the page.` : (REASONS[reason ?? ""] ?? "");

/**
 * With the tone to say it in. Only a payout above all that was staked is a win.
 * @type {(round: Pick<Round, "status" | "stake" | "staked" | "payout">, screen?: GameScreen) => [string, Tone]}
 */
export const ending = (round, screen) => {
	const [{ status, payout }, staked] = [round, stakedOn(round)];
	if (status === "forfeited") return [`The round was forfeited, and its stake of ${coins(staked)} lost.`, "loss"];
	if (status === "voided") return [`The round was called off: your ${coins(staked)} is back.`, ""];
	if (status === "withdrawn" || payout === staked) return [`Your ${coins(staked)} is back.`, ""];
	if (payout > staked) return [`You won ${coins(payout)} (${times(payout / staked)}).`, "win"];
	if (payout) return [`Returned ${coins(payout)} of your ${coins(staked)} stake.`, ""];
	if (screen?.verb) return ["No win this time.", ""];
	return [`${screen?.loss ? `${screen.loss}. ` : ""}You lost ${coins(staked)}.`, "loss"];
};
