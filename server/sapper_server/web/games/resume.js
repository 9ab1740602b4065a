// What became of a round that a reload or a lost line cut off. A cascade plays on from where it was.
import { notify } from "../lib/page.js";
import { load, save } from "../lib/storage.js";
import { emit, peek, session } from "../session.js";
import { showCascade } from "./solo.js";
import { ending } from "./stage.js";

export async function resume(/** @type {(game: string) => Promise<void>} */ visit) {
	const { commitment, frame = 0, shared } = load("unfinished", { commitment: "", frame: 0, shared: false });
	if (!commitment) return;
	session.resuming = true;
	const reply = await peek("history");
	if (reply && !session.inRound && !session.busy) {
		save("unfinished", null);
		const round = reply.rounds.find(({ proof }) => (proof ? proof.commitment === commitment : shared));
		if (round?.stages) await visit(round.game).then(() => showCascade(round, frame));
		else if (round) notify(`Your last ${round.game} round was cut off. ${ending(round)[0]}`);
	}
	session.resuming = false;
	emit("change");
}
