// What each state of the session says, and the way out of it.
import { banner } from "../lib/notices.js";
import { connect } from "./connection.js";
import { isConnected, on, session } from "./state.js";
import { openWallet } from "./wallet.js";

/** @type {Record<string, string>} */
const FAULTS = {
	stopped: "The server has stopped.",
	unavailable: "The server can’t reach its records.",
	store_full: "The server has no room for a new wallet.",
	rate_limited: "The server has had too many requests.",
};

/** @returns {Parameters<typeof banner>} */
function words() {
	const { state, why, cutOff } = session;
	const round = cutOff ? " Your round is kept." : "";
	switch (state) {
		case "live":
			return [""];
		case "connecting":
			return [(why ? "Opening your wallet…" : "Connecting…") + round];
		case "slow":
			return ["The server is slow to answer.", { Reconnect: connect }];
		case "replaced":
			return [
				`Your wallet is open in another tab or browser.${cutOff ? " Your round has moved there." : ""}`,
				{ "Play here": () => connect({ takeOver: true }) },
			];
		case "offline":
			// The token is all that a player has a hand in, so a bad request is a bad token.
			if (why === "unknown_token" || why === "bad_request")
				return ["This server doesn’t know your wallet.", { "Choose a wallet": openWallet }];
			if (why === "blocked")
				return ["This server’s operator has blocked your wallet.", { "Choose a wallet": openWallet }];
			if (why === "idle") return ["You were away, so the server hung up.", { Reconnect: connect }];
			if (why === "left") return ["You left this page.", { Reconnect: connect }];
			return [`${FAULTS[why] ?? "The server can’t be reached."} Trying again.${round}`, { "Try now": connect }];
	}
}

on("change", () => {
	document.body.dataset.state = session.state;
	banner(...words());
	for (const control of document.querySelectorAll("[data-online]")) control.toggleAttribute("disabled", !isConnected());
});
