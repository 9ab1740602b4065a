// What each state of the session says, and the way out of it.
import { banner } from "../lib/notices.js";
import { connect } from "./connection.js";
import { isConnected, on, session } from "./state.js";
import { openWallet } from "./wallet.js";

/** @type {Record<string, string>} */
const FAULTS = {
	lost: "The connection was lost.",
	stopped: "The server has stopped.",
	unavailable: "The server can’t reach its records.",
	store_full: "The server has no room for a new wallet.",
	rate_limited: "The server has had too many requests.",
};

/** @returns {Parameters<typeof banner>} */
function words() {
	const { state, why, atStake, cutOff } = session;
	const round = cutOff ? " You will see how your round ended." : "";
	switch (state) {
		case "live":
			return [""];
		case "connecting":
			return [why ? "Opening your wallet. After a server crash, that takes some ten seconds." : "Connecting…"];
		case "slow":
			return atStake
				? [
						"The server is slow to answer. Reconnecting banks your round if it can, or forfeits it.",
						{ Reconnect: connect },
					]
				: ["The server is slow to answer.", { Reconnect: connect }];
		case "replaced":
			return [
				why
					? "Your wallet is open in another tab or browser. Playing here ends any round there."
					: `Your wallet is now in use in another tab or browser.${cutOff ? " That ended your round here." : ""}`,
				{ "Play here": () => connect({ takeOver: true }) },
			];
		case "offline":
			if (why === "unknown_token") return ["This server doesn’t know your wallet.", { "Choose a wallet": openWallet }];
			if (why === "blocked")
				return ["This server’s operator has blocked your wallet.", { "Choose a wallet": openWallet }];
			if (why === "idle") return [`You were away, so the server hung up.${round}`, { Reconnect: connect }];
			return [`${FAULTS[why] ?? "The server can’t be reached."} Trying again.${round}`, { "Try now": connect }];
	}
}

on("change", () => {
	document.body.dataset.state = session.state;
	banner(...words());
	for (const control of document.querySelectorAll("[data-online]")) control.toggleAttribute("disabled", !isConnected());
});
