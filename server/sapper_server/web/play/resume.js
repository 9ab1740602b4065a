// A round that outlives its connection or its page, and the one way to be rid of one: leaving on purpose.
import { SapperError } from "../client/sapper.js";
import { dismiss, notify } from "../lib/notices.js";
import { client } from "../session/connection.js";
import { reason } from "../session/refusals.js";
import { change, emit, isConnected, session } from "../session/state.js";
import { remember, unfinished } from "../session/unfinished.js";
import { ending, whyEnded } from "./endings.js";
import { setup } from "./setup.js";

/** Call it as the line comes up: nothing can be staked until it is done. */
export async function resume(/** @type {Promise<Place | undefined>} */ opening) {
	const [noted, { resumed, table }, { busy }] = [unfinished(), client, session];
	session.cutOff = resumed;
	const place = await opening;
	if (!isConnected()) return;
	const round = /** @type {Round | undefined} */ (client.round);
	// The round that was noted here may have ended elsewhere, and another begun.
	const same = noted?.id
		? noted.id === round?.id
		: noted?.commitment === (round?.proof?.commitment ?? client.commitment);
	if (resumed && !same) remember(null);
	const shown = resumed && round && !noted?.shared && place?.recall?.(round, (same && noted?.frame) || 0);
	if (resumed && round && !shown && round.status !== "open") {
		notify(`Your last ${round.game} round: ${whyEnded(round)} ${ending(round)[0]}`, { OK: dismiss });
		remember(null);
		emit("ended", { round });
	}
	// A stake that this page is still waiting on is sent again.
	if (noted && !resumed && !table && !busy) {
		const lost = reason(new SapperError({ code: "not_staked", message: "" }));
		notify(noted.id ? "Your last round has ended. History shows how." : lost, { OK: dismiss });
		remember(null);
	}
	change({ cutOff: false });
}

// A browser that leaves a page closes its line as a fault would, which leaves the round waiting. So does one that
// puts the tab to sleep. Only a player who goes on past the warning has left on purpose.
let warned = false;
addEventListener("beforeunload", (event) => {
	warned = session.atStake && !setup.shared && session.state === "live";
	if (warned) event.preventDefault();
});
for (const stayed of ["pointerdown", "keydown", "freeze"])
	document.addEventListener(stayed, () => {
		warned = false;
	});
addEventListener("pagehide", () => warned && client.leave());
