// The commitment, the player's seed, and Verify.
import { $, dialog, field, fill, set, tag, update } from "../lib/dom.js";
import { coins, count, moment, stakedOn, variant } from "../lib/format.js";
import { dismiss, notify } from "../lib/notices.js";
import { screenOf } from "../play/screens.js";
import { verify } from "../proof/verify.js";
import { client } from "../session/connection.js";
import { change, on } from "../session/state.js";
import { remember } from "../session/unfinished.js";
import { beginWitness, witness, witnessOf } from "../session/witnessed.js";
import { gameOf, recorded } from "./records.js";

/** A seed of the player's own, and the commitment that it has been sent for. It serves no other. */
let typed = { seed: "", sentFor: "" };

const seedFor = (/** @type {string} */ commitment) =>
	(["", commitment].includes(typed.sentFor) && typed.seed) || client.seedFor(commitment);

/** Show the commitment in force. @type {(commitment: string, locked: boolean) => void} */
export const ticket = (commitment, locked) => {
	if (field("seed") !== document.activeElement) field("seed").value = commitment ? seedFor(commitment) : typed.seed;
	field("seed").disabled = locked;
	for (const id of ["commitment", "sealed"]) update($(id), commitment, commitment || "None yet.");
};

/** The seed for a stake, which is noted with whatever else was `seen` before it. @type {(commitment: string, seen: Partial<Witness>) => string} */
export const offerSeed = (commitment, seen) => {
	const seed = seedFor(commitment);
	typed.sentFor ||= commitment;
	beginWitness({ commitment, seed, ...seen });
	remember({ commitment, seed, shared: seen.shared });
	return seed;
};

/** @type {(check: Check) => HTMLElement} */
const line = ([passed, text]) => {
	if (passed === null) return tag("li", tag("b", "Not checked: "), text);
	return passed ? tag("li.pass", text) : tag("li.fail", tag("b", "Failed: "), text);
};

/** @type {(round: Round) => Record<string, string | undefined>} */
const details = ({ id, proof, draws, totals = [] }) => ({
	Round: id,
	"Server seed": proof?.server_seed,
	Commitment: proof?.commitment,
	"Client seed": proof?.client_seed,
	"Draws, each counted from 0": draws
		?.map((draw, i) => (totals[i] ? `${count(draw)} of ${count(totals[i])}` : draw))
		.join(", "),
});

export async function showProof(/** @type {Round} */ seen) {
	// What the player was shown is what is checked. The record adds a table's proof, which comes late, or an old game.
	const round = seen.proof && gameOf(seen) ? seen : { ...(await recorded(seen.id)), ...seen };
	const game = gameOf(round);
	const screen = await screenOf(game?.name, round.source).catch(() =>
		notify(`The checks for ${round.game} could not be loaded.`),
	);
	if (!screen) return;
	const { headline, tone, checks } = verify(round, { game, rules: screen.replay, witness: witnessOf(round) });
	const when = round.ended_at ? ` · ${moment(round.ended_at)}` : "";
	fill(set($("verdict"), { class: tone }), headline);
	fill($("verified"), `${variant(round)}${when} · staked ${coins(stakedOn(round))} · paid ${coins(round.payout)}`);
	fill($("checks"), ...checks.map(line));
	fill(
		$("seeds"),
		...Object.entries(details(round)).map(([name, text]) => text && tag("p", tag("small", name), tag("code", text))),
	);
	dialog("proof").showModal();
}

function offerProof(/** @type {Message} */ { round }) {
	$("verify").hidden = false;
	$("verify").onclick = () => showProof(round);
}

field("seed").oninput = () => {
	typed = { seed: field("seed").value, sentFor: "" };
};
// A field that was left empty is filled again.
field("seed").onblur = () => change();
on("watched", offerProof);
on("ended", offerProof);
on("ended", () => {
	if (typed.sentFor) typed = { seed: "", sentFor: "" };
});
on("foul", ({ message, staked }) => {
	witness(staked.commitment, { foul: message });
	notify(`The server broke the rules: ${message}. Download history keeps the evidence.`, { OK: dismiss });
});
on("wallet", () => {
	$("verify").hidden = true;
});
