// The balance, refills, the player's name and the token.
import { $, copy, dialog, field, fill } from "./lib/dom.js";
import { amount, COIN, reason } from "./lib/format.js";
import { notify } from "./lib/page.js";
import { save } from "./lib/storage.js";
import { ask, connect, move, on, reconnect, session } from "./session.js";

const REFILL_BELOW = 10 * COIN;

const note = (/** @type {string} */ text) => fill($("wallet-note"), text);

function open() {
	field("name").value = session.player.name ?? "";
	note("");
	dialog("wallet").showModal();
}

/** @type {(form: string, hello: () => {token?: string, name?: string}, done: string) => void} */
const helloOn = (form, hello, done) =>
	$(form).addEventListener("submit", (event) => {
		event.preventDefault();
		if (session.inRound || session.busy) return note("Finish your round first: this would forfeit it.");
		connect(hello()).then(
			() => note(done),
			(error) => note(reason(error)),
		);
	});

helloOn("rename", () => ({ token: session.token || undefined, name: field("name").value }), "Saved.");
helloOn("adopt", () => ({ token: field("other-token").value.trim() }), "This browser now uses that wallet.");
$("open-wallet").onclick = $("give-name").onclick = open;
$("copy-token").onclick = async () => (await copy(session.token)) && note("Copied.");
$("refill").onclick = () => move(() => ask("refill"));

on("online", () => {
	field("token").value = session.token;
	$("give-name").hidden = !!session.player.name;
	field("name").value = session.player.name ?? "";
});

on("change", () => {
	const { online, inRound, balance, unshown, token } = session;
	if (token && !session.resuming) fill($("balance"), amount(balance - unshown));
	$("refill").hidden = !online || inRound || session.showing || balance >= REFILL_BELOW;
});

on("unknown_token", () =>
	notify("This server does not know the wallet that this browser remembers.", {
		"Open a new wallet": () => {
			save("token", null);
			reconnect();
		},
		"Use another token": open,
	}),
);
