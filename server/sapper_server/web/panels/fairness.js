// The commitment, the player's seed, and Verify.
import { $, button, dialog, field, fill, set, tag, update } from "../lib/dom.js";
import { load, save, saveLatest } from "../lib/storage.js";
import { hex } from "../proof/sha256.js";
import { entrantsOf, isUnproved, verify } from "../proof/verify.js";
import { on, session } from "../session.js";
import { recorded } from "./records.js";

/** @typedef {import("../proof/verify.js").Witness} Witness */

let commitment = "";
/** @type {Omit<Witness, "id"> | undefined} */
let offered;
/** @type {Round | undefined} */
let latest;

const witnessOf = (/** @type {string} */ id) =>
	load("witnessed", /** @type {Witness[]} */ ([])).find((seen) => seen.id === id);

/** Show the commitment in force. Only once it is here is a seed made to go with it. @type {(now: string, locked: boolean) => void} */
export const ticket = (now, locked) => {
	if (now !== commitment) field("seed").value = hex([...crypto.getRandomValues(new Uint32Array(4))]);
	commitment = now;
	field("seed").disabled = locked;
	update($("commitment"), now, now);
	const round = latest;
	const label = tag("small", `Commitment to ${locked ? "this" : "the next"} round`);
	update(
		$("ticket"),
		[now, locked, round?.id],
		label,
		tag("code", now),
		round && button("Verify last round", () => showProof(round)),
	);
};

/** The fields of a `start` or an `enter`. From here on, a reload must find out how the round ended. */
export function offerSeed(/** @type {Table | null} */ table = null) {
	const shared = !!table;
	offered = { commitment, seed: field("seed").value, shared, chances: [], seated: table?.seats.map(({ id }) => id) };
	save("unfinished", { commitment, shared });
	return { commitment, client_seed: offered.seed };
}

/** Note a table’s client seed, and who had entered, as they were first shown before any pick. */
export function witnessBoard(/** @type {Table} */ table) {
	const { client_seed: seed, phase, revealed } = table;
	if (offered?.commitment !== table.commitment) return;
	// One who leaves and comes back is a newcomer.
	if (phase === "staking") offered.seated = offered.seated?.filter((id) => table.seats.some((seat) => seat.id === id));
	if (phase === "picking" && !revealed?.length && seed)
		offered.board ??= { seed, entrants: entrantsOf(table), player: session.player.id };
}

/** Note what was seen before a round, and the chance shown before a step. @type {(id: string, step?: number, chance?: number) => void} */
export const witness = (id, step = 0, chance = 0) => {
	if (offered && chance) offered.chances[step] = chance;
	if (offered) saveLatest("witnessed", { id, ...offered }, 200);
};

export async function showProof(/** @type {Round} */ seen) {
	// What the player was shown is what is checked. The record adds a table's proof, which comes late.
	const round = { ...(await recorded(seen.id)), ...seen };
	const { proof } = round;
	const witnessed = witnessOf(round.id);
	const checks = verify(round, session.games[round.game], witnessed);
	const failed = checks.some(([passed]) => passed === false);
	const proved = proof && !(witnessed && isUnproved(round, witnessed));
	const open = proof ? "This board is unproved" : "No proof yet";
	const verdict = failed ? "This round does not check out" : proved ? "The proof holds" : open;
	fill(set($("verdict"), { class: failed ? "bad" : proved ? "good" : null }), verdict);
	fill(
		$("checks"),
		...checks.map(([passed, text]) =>
			passed === null
				? tag("li", tag("b", "Not checked: "), text)
				: passed
					? tag("li.pass", text)
					: tag("li.fail", tag("b", "Failed: "), text),
		),
	);
	const seeds = proof && {
		"Server seed": proof.server_seed,
		Commitment: proof.commitment,
		"Client seed": proof.client_seed,
	};
	fill(
		$("seeds"),

		...Object.entries(seeds ?? {}).map(([name, text]) => tag("p", tag("small", name), tag("code", text))),
	);
	dialog("proof").showModal();
}

on("ended", ({ round }) => {
	latest = round;
});
