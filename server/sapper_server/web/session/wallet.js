// The balance, refills, the player's name and the token.
import { $, button, copy, dialog, field, fill, fitted, set, tag, update } from "../lib/dom.js";
import { amount, COIN, cents } from "../lib/format.js";
import { isVisible } from "../lib/names.js";
import { dismiss, notify } from "../lib/notices.js";
import { act, ask, switchTo } from "./connection.js";
import { codeOf, reason } from "./refusals.js";
import { isConnected, isFree, on, session } from "./state.js";
import { backUpKeys, describeWallet, formerTokens, storedToken, storeToken } from "./tokens.js";

const REFILL_BELOW = 10 * COIN;
let revealed = false;

const token = () => session.token || storedToken();

/** @type {(text: string, tone?: string) => void} */
const note = (text, tone = "good") => fill(set($("wallet-note"), { class: tone }), text);

export function openWallet() {
	field("name").value = session.player.name ?? "";
	revealed = false;
	note("");
	fill($("confirm"));
	drawDialog();
	dialog("wallet").showModal();
}

/** Why the wallet can't be changed now, if it can't. */
function obstacle() {
	if (session.atStake || session.showing) return "Finish your round first.";
	return session.busy || session.state === "connecting" || session.state === "slow" ? "Waiting for the server…" : "";
}

function drawDialog() {
	const shown = revealed ? token() : token() && "•".repeat(24);
	if (field("token").value !== shown) field("token").value = shown;
	field("keys").disabled = !token();
	fill($("show-token"), revealed ? "Hide" : "Show");
	// A name is saved by a new hello, which would open a wallet if it had no token.
	const canRename = !!token() && (isFree() || (session.state === "replaced" && !session.busy));
	field("save-name").disabled = !canRename;
	field("forget-name").disabled = !canRename || !session.player.name;
	field("wallets").disabled = !!obstacle();
	fill(
		$("wallet-state"),
		obstacle() || (!isConnected() && !canRename && "A name can be saved only while this tab is connected."),
	);
	const former = formerTokens();
	const row = (/** @type {(typeof former)[0]} */ { token, about }) =>
		tag(
			"li",
			tag(
				"span",
				tag("bdi", about || "A wallet that was never opened here"),
				tag("small", `Token ${`${token}`.slice(0, 4)}…`),
			),
			button("Switch back", () => confirmSwitch(token)),
		);
	update($("former"), former, ...former.map(row));
}

/** With no token, it is to a new wallet. */
function confirmSwitch(/** @type {string | undefined} */ other) {
	fill($("confirm"));
	if (other === token()) return note("That is the wallet in use.", "");
	note("");
	const question = other
		? "Switch to that wallet? Any round that it has open elsewhere moves here."
		: "Open a new wallet?";
	const cancel = button("Cancel", () => fill($("confirm")));
	const answers = tag(
		"div.row",
		button("Yes, switch", () => switchWallet(other), { class: "primary" }),
		cancel,
	);
	const kept = storedToken() && " Your present one will be listed here, so you can switch back.";
	fill($("confirm"), tag("div.notice", tag("p", question, kept), answers));
	cancel.focus();
}

async function switchWallet(/** @type {string | undefined} */ other) {
	fill($("confirm"));
	try {
		await switchTo({ token: other }, { takeOver: true, accepted: storeToken });
		field("other-token").value = "";
		field("name").value = session.player.name ?? "";
		note(`This browser now uses ${other ? "that" : "a new"} wallet.`);
	} catch (error) {
		note(reason(error), "bad");
	}
}

/** An empty one removes the name. */
async function rename(/** @type {string} */ name) {
	try {
		await switchTo({ token: token(), name });
		field("name").value = session.player.name ?? "";
		note(name ? "Saved." : "Your name is removed, and you are off the leaderboard.");
	} catch (error) {
		note(codeOf(error) === "bad_request" ? "A name can’t hold control characters." : reason(error), "bad");
	}
}

$("rename").onsubmit = (event) => {
	event.preventDefault();
	const name = field("name").value;
	if (isVisible(name)) rename(name);
	else note("A name needs a letter, digit or sign that can be seen.", "bad");
};
$("forget-name").onclick = () => rename("");
$("adopt").onsubmit = (event) => {
	event.preventDefault();
	confirmSwitch(field("other-token").value.trim());
};
$("new-wallet").onclick = () => confirmSwitch(undefined);
$("open-wallet").onclick = $("give-name").onclick = openWallet;
$("show-token").onclick = () => {
	revealed = !revealed;
	drawDialog();
};
$("copy-token").onclick = async () => (await copy(token())) && note("Copied.");
$("token").onfocus = () => field("token").select();
$("token").oncopy = (event) => {
	event.preventDefault();
	event.clipboardData?.setData("text/plain", token());
	note("Copied.");
};
$("refill").onclick = () => act(() => ask("refill"));

let described = "";

/** Note what the list of earlier wallets will say of this one. */
function describe() {
	const about = `${session.player.name ?? "Guest"} · ${cents(session.balance)} coins`;
	if (about === described || session.token !== storedToken()) return;
	described = about;
	describeWallet(about);
}

on("online", () => {
	described = "";
	describe();
	backUpKeys();
});
addEventListener("storage", ({ key }) => {
	if (key !== "sapper.token" || !session.token || !storedToken() || storedToken() === session.token) return;
	notify("Another tab has switched wallets. This one keeps its wallet until you reload it.", { OK: dismiss });
});
on("change", () => {
	const { balance, unshown, cutOff, player } = session;
	// Just after a cut, the balance would give away the end of a round that is still to play out.
	if (player.id && !(cutOff && isConnected()))
		update($("balance"), balance - unshown, fitted(amount(balance - unshown)));
	if (isFree()) describe();
	$("refill").hidden = !isFree() || balance >= REFILL_BELOW;
	$("give-name").hidden = !!player.name;
	if (dialog("wallet").open) drawDialog();
});
