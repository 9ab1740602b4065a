// The commitment, the player's seed, and Verify.
import { $, dialog, field, fill, set, tag, update } from "../lib/dom.js";
import { notify } from "../lib/notices.js";
import { load, saveLatest } from "../lib/storage.js";
import { screenOf } from "../play/screens.js";
import { hex } from "../proof/sha256.js";
import { entrantsOf, isUnproved, verify } from "../proof/verify.js";
import { on, session } from "../session/state.js";
import { gameOf, recorded } from "./records.js";

let commitment = "";
/** @type {Omit<Witness, "id"> | undefined} */
let offered;
/** The seed that the server has been sent, until another takes its place. @type {string | undefined} */
let spent = "";

const witnessOf = (/** @type {string} */ id) =>
	load("witnessed", /** @type {Witness[]} */ ([])).find((seen) => seen.id === id);

/** Show the commitment in force. @type {(now: string, locked: boolean) => void} */
export const ticket = (now, locked) => {
	// A server that knows a seed could choose its next commitment to suit it. One that was never sent can stay.
	if (now !== commitment && field("seed").value === spent) {
		field("seed").value = hex([...crypto.getRandomValues(new Uint32Array(4))]);
		spent = undefined;
	}
	commitment = now;
	field("seed").disabled = locked;
	for (const id of ["commitment", "sealed"]) update($(id), now, now || "None yet.");
};

/** The fields of a `start` or an `enter`. */
export function offerSeed(/** @type {Table | undefined} */ table) {
	spent = field("seed").value;
	offered = { commitment, seed: spent, shared: !!table, seated: table?.seats.map(({ id }) => id) };
	return { commitment, client_seed: spent };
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

/** Note what was seen before a round, and `more` as it is played. @type {(id: string, more?: Partial<Witness>) => void} */
export const witness = (id, more) => {
	if (offered) saveLatest("witnessed", { ...Object.assign(offered, more), id }, 200);
};

export async function showProof(/** @type {Round} */ seen) {
	// What the player was shown is what is checked. The record adds a table's proof, which comes late, or an old game.
	const round = seen.proof && gameOf(seen) ? seen : { ...(await recorded(seen.id)), ...seen };
	const game = gameOf(round);
	const screen = await screenOf(game?.name, round.source).catch(() =>
		notify(`The checks for ${round.game} could not be loaded.`),
	);
	if (!screen) return;
	const { proof } = round;
	const witnessed = witnessOf(round.id);
	const checks = verify(round, screen, game, witnessed);
	const failed = checks.some(([passed]) => passed === false);
	const proved = proof && game && !(witnessed && isUnproved(round, witnessed));
	const open = !proof ? "No proof yet" : game ? "This board is unproved" : "Only the seeds could be checked";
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
	$("verify").hidden = false;
	$("verify").onclick = () => showProof(round);
});
on("wallet", () => {
	$("verify").hidden = true;
});
