// The player's rounds, and their return against what luck explains.
import { figures, gauge } from "../lib/charts.js";
import { $, button, el, fill, tag, update } from "../lib/dom.js";
import { coins, count, net, percent, plural, variant } from "../lib/format.js";
import { notify } from "../lib/notices.js";
import { setup } from "../play/setup.js";
import { reason } from "../session/refusals.js";
import { on, session } from "../session/state.js";
import { showProof } from "./fairness.js";
import { dropped, isBare, keepForReview, records } from "./records.js";

const PAGE = 10;
let shown = PAGE;

function review(/** @type {Round} */ round) {
	keepForReview(round);
	open(`review#${round.id}`, "_blank", "noopener");
}

/** On the wire, whatever pays anything is `banked`. */
function outcome(/** @type {Round} */ { status, stake, payout }) {
	if (status !== "banked") return status;
	return payout > stake ? "won" : payout === stake ? "broke even" : `${coins(payout)} returned`;
}

function row(/** @type {Round} */ round) {
	const { stake, payout, ended_at = 0 } = round;
	const when = new Date(ended_at).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
	const end = isBare(round) ? `paid ${coins(payout)} · no details kept` : outcome(round);
	return tag(
		"li",
		tag("span", variant(round), tag("small", `${when} · stake ${coins(stake)} · ${end}`)),
		net(payout - stake),
		button("Review", () => review(round)),
		button("Verify", () => showProof(round)),
	);
}

function luck(/** @type {Round[]} */ all) {
	const { game, screen } = setup;
	const rounds = all
		.filter((round) => round.game === game.name && round.source === game.source && !isBare(round))
		.filter(({ status }) => !["voided", "withdrawn"].includes(status));
	if (!rounds.length) return [];
	const sum = (/** @type {(round: Round) => number} */ of) => rounds.reduce((total, round) => total + of(round), 0);
	const staked = sum(({ stake }) => stake);
	const own = sum(({ payout }) => payout) / staked;
	// Lucky rounds have more moves, so this centre itself moves with luck. It places the range, and is no RTP to quote.
	const centre = sum(({ stake, outlook }) => stake * (outlook?.mean ?? 1)) / staked;
	const margin = (1.96 * Math.sqrt(sum(({ stake, outlook }) => stake ** 2 * (outlook?.variance ?? 0)))) / staked;
	const band = [Math.max(0, centre - margin), centre + margin];
	const forfeits = sum(({ status }) => +(status === "forfeited"));
	const [label, rtp] = screen.rtp?.(game) ?? [];
	const range = `${Math.round(band[0] * 100)}–${count(Math.round(band[1] * 100))}%`;
	return [
		tag(
			"dl.readouts",
			...figures({
				"Your RTP": percent(own),
				"Luck explains": margin ? range : "–",
				...(label && { [label]: percent(rtp ?? 0, 2) }),
			}),
		),
		margin > 0 && gauge(own, centre, band),
		tag(
			"p.soft",
			`RTP is payouts over stakes. Yours is over ${plural(rounds.length, `${game.name} round`)}.`,
			margin > 0 &&
				" Played as you did, it lands in the green range about 19 times in 20, and less surely with few rounds or rare prizes.",
			forfeits > 0 && ` It counts ${plural(forfeits, "forfeit")} as lost, which is not luck.`,
		),
	];
}

function kept(/** @type {Round[]} */ rounds) {
	if (!rounds.length) return "";
	return dropped > 0
		? `The server has kept your last ${plural(rounds.length, "round")}, and dropped ${count(dropped)} before them.`
		: `The server drops old rounds: as a rule it keeps your last ${count(1000)} or so.`;
}

function draw(/** @type {Round[]} */ rounds) {
	const listed = rounds.slice(0, shown);
	fill($("luck"), ...luck(rounds));
	update($("rounds"), listed, ...listed.map(row));
	fill($("kept"), kept(rounds));
	$("more").hidden = rounds.length <= shown;
	$("download").hidden = !rounds.length;
}

export async function drawHistory() {
	// A round that is still playing out is not given away.
	if ($("history").hidden || session.showing || !setup.game) return;
	const rounds = await records().catch(() => null);
	if (rounds && !session.showing) draw(rounds);
}

$("more").onclick = () => {
	shown += 3 * PAGE;
	drawHistory();
};
$("download").onclick = async () => {
	try {
		const href = URL.createObjectURL(
			new Blob([JSON.stringify({ rounds: await records() })], { type: "application/json" }),
		);
		el("a", { href, download: "sapper-history.json" }).click();
		setTimeout(() => URL.revokeObjectURL(href), 60_000);
	} catch (error) {
		notify(reason(error));
	}
};
on("ended", drawHistory);
on("wallet", () => {
	shown = PAGE;
	if (setup.game) draw([]);
});
