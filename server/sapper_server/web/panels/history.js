// The player's rounds, and the file that has their proofs and receipts.
import { $, button, el, fill, tag, update } from "../lib/dom.js";
import { coins, count, moment, net, plural, stakedOn, variant } from "../lib/format.js";
import { notify } from "../lib/notices.js";
import { setup } from "../play/setup.js";
import { receipts } from "../session/receipts.js";
import { reason } from "../session/refusals.js";
import { isConnected, on, session } from "../session/state.js";
import { showProof } from "./fairness.js";
import { luck } from "./luck.js";
import { dropped, isBare, keepForReview, pages, records, withScenes } from "./records.js";

const PAGE = 10;
let shown = PAGE;
let asked = 0;

/** @type {(round: Round, next?: Round) => Promise<void>} */
const review = async (round, next) => {
	keepForReview(await withScenes(round, next?.id));
	open(`review#${round.id}`);
};

/** On the wire, whatever pays anything is `banked`. */
function outcome(/** @type {Round} */ round) {
	const [{ status, payout }, staked] = [round, stakedOn(round)];
	if (isBare(round)) return `paid ${coins(payout)} · no details kept`;
	if (status !== "banked") return status;
	return payout > staked ? "won" : payout === staked ? "broke even" : `${coins(payout)} returned`;
}

/** @type {(round: Round, place: number, all: Round[]) => HTMLElement} */
const row = (round, place, all) => {
	const about = `${moment(round.ended_at ?? 0)} · stake ${coins(stakedOn(round))} · ${outcome(round)}`;
	return tag(
		"li",
		tag("span", variant(round), tag("small", about)),
		net(round.payout - stakedOn(round)),
		button("Review", () => review(round, all[place - 1])),
		button("Verify", () => showProof(round)),
	);
};

function kept(/** @type {Round[]} */ rounds) {
	if (!rounds.length) return "";
	return dropped > 0
		? `The server has kept your last ${plural(rounds.length, "round")}, and dropped ${count(dropped)} before them.`
		: `The server drops old rounds: as a rule it keeps your last ${count(1000)} or so.`;
}

function drawList(/** @type {Round[]} */ rounds) {
	const listed = rounds.slice(0, shown);
	update($("rounds"), listed, ...listed.map(row));
	$("more").hidden = rounds.length <= shown;
	$("download").hidden = !rounds.length;
}

function drawFigures(/** @type {Round[]} */ rounds) {
	fill($("luck"), ...luck(rounds, setup.game, setup.screen));
	fill($("kept"), kept(rounds));
}

/** One more than is shown, if there are so many. */
async function newest() {
	/** @type {Round[]} */
	const rounds = [];
	for await (const page of pages({}, Math.min(shown + 1, 100))) if (rounds.push(...page.rounds) > shown) break;
	return rounds;
}

/** What an empty list says. */
const meanwhile = (/** @type {string} */ text) => $("rounds").setAttribute("data-empty", text);

export async function drawHistory() {
	if ($("history").hidden || !setup.game) return;
	if ($("luck").dataset.of !== setup.game.name) fill($("luck"));
	$("luck").dataset.of = setup.game.name;
	const turn = ++asked;
	// A round that is still playing out is not given away.
	const isCurrent = () => turn === asked && !session.showing;
	meanwhile(session.showing ? "Your rounds will be listed when this one has played out." : "Fetching your rounds…");
	try {
		const rounds = isCurrent() && (await newest());
		if (!rounds || !isCurrent()) return;
		drawList(rounds);
		meanwhile("No round of yours has ended yet.");
		const all = await records();
		if (isCurrent()) drawFigures(all);
	} catch (error) {
		fill($("luck"));
		meanwhile(isConnected() ? reason(error) : "Your rounds will be listed once you are connected.");
	}
}

/** Each page of history is signed too, which covers the rounds whose own receipts were not kept. */
async function download() {
	/** @type {Message[]} */
	const replies = [];
	for await (const reply of pages({})) if (reply.rounds.length) replies.push(reply);
	const rounds = replies.flatMap(({ rounds }) => rounds);
	const signed = [...receipts(), ...replies.flatMap(({ receipt }) => receipt ?? [])];
	const href = URL.createObjectURL(
		new Blob([JSON.stringify({ rounds, receipts: signed })], { type: "application/json" }),
	);
	el("a", { href, download: "sapper-history.json" }).click();
	setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

$("more").onclick = () => {
	shown += 3 * PAGE;
	drawHistory();
};
$("download").onclick = () => download().catch((error) => notify(reason(error)));
on("ended", drawHistory);
on("online", drawHistory);
on("wallet", () => {
	shown = PAGE;
	drawList([]);
	fill($("luck"));
	fill($("kept"));
});
