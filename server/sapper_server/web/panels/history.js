// The player's rounds, and their return against what luck explains.
import { setup } from "../games/setup.js";
import { figures, gauge } from "../lib/charts.js";
import { $, button, el, fill, tag, update } from "../lib/dom.js";
import { coins, net, percent, plural, reason, variant } from "../lib/format.js";
import { notify } from "../lib/page.js";
import { saveLatest } from "../lib/storage.js";
import { on, session } from "../session.js";
import { showProof } from "./fairness.js";
import { records } from "./records.js";

const PAGE = 10;
let shown = PAGE;

function review(/** @type {Round} */ round) {
	saveLatest("review", round, 12);
	open(`review#${round.id}`, "_blank", "noopener");
}

function row(/** @type {Round} */ round) {
	const { status, stake, payout, ended_at = 0, stages } = round;
	const when = new Date(ended_at).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
	const about = tag("span", variant(round), tag("small", `${when} · stake ${coins(stake)} · ${status}`));
	return tag(
		"li",
		about,
		net(payout - stake),
		stages && button("Review", () => review(round)),
		button("Verify", () => showProof(round)),
	);
}

function luck(/** @type {Round[]} */ all) {
	const rounds = all.filter(({ game, status }) => game === setup.game && status !== "voided" && status !== "withdrawn");
	if (!rounds.length) return [];
	const sum = (/** @type {(round: Round) => number} */ of) => rounds.reduce((total, round) => total + of(round), 0);
	const staked = sum(({ stake }) => stake);
	const own = sum(({ payout }) => payout) / staked;
	const expected = sum(({ stake, outlook }) => stake * (outlook?.mean ?? 1)) / staked;
	const margin = (1.96 * Math.sqrt(sum(({ stake, outlook }) => stake ** 2 * (outlook?.variance ?? 0)))) / staked;
	const band = [Math.max(0, expected - margin), expected + margin];
	const forfeits = sum(({ status }) => +(status === "forfeited"));
	const named = {
		"Your RTP": percent(own),
		[session.games[setup.game].estimate ? "Estimated RTP" : "Exact RTP"]: percent(expected, 2),
		"Luck explains": band
			.map((share) => percent(share, 0))
			.join("–")
			.replace("%", ""),
	};
	const note = `Over ${plural(rounds.length, `${setup.game} round`)}, for the moves that you made. Luck stays in the green range about 19 times in 20, and less surely with few rounds or rare prizes.`;
	return [
		tag("dl.readouts", ...figures(named)),
		gauge(own, expected, band),
		tag("p.soft", note, forfeits > 0 && ` Your RTP counts ${plural(forfeits, "forfeit")} as lost, which is not luck.`),
	];
}

export async function drawHistory() {
	// A cascade that is still playing out is not given away.
	if ($("history").hidden || session.showing) return;
	const rounds = await records().catch(() => null);
	if (!rounds || session.showing) return;
	const listed = rounds.slice(0, shown);
	fill($("luck"), ...luck(rounds));
	update($("rounds"), listed, ...listed.map(row));
	$("more").hidden = rounds.length <= shown;
	$("download").hidden = !rounds.length;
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
