// The operator's page: `/status`, read once a second.
import { figures, gauge } from "./lib/charts.js";
import { $, fill, tag, update } from "./lib/dom.js";
import { count, moment, percent, plural, title } from "./lib/format.js";
import { banner } from "./lib/notices.js";
import "./lib/page.js";

/**
 * @typedef {Record<"rounds" | "paid_rtp" | "expected_rtp" | "scored_rtp", number> & {
 *   band: number[] | null, alarm: boolean, estimated: boolean, stopped: boolean, verdict: string,
 *   rounds_needed: number | null, stopped_because: string | null, refused: string[]
 * }} Reading
 * @typedef {Record<"rounds_per_second" | "connections" | "tables" | "workers" | "workers_replaced", number> & {
 *   status: string, cause?: string, last_replaced: {at: number, why: string} | null,
 *   last_outage: {at: number, seconds: number, cause: string} | null
 * }} Health
 */

function verdict(/** @type {Reading} */ game) {
	if (game.stopped) return tag("b.bad", "Stopped");
	if (game.alarm) return tag("b.bad", "Alarm");
	if (!game.band) return tag("small", "No play yet");
	return game.verdict === "pass" ? tag("b.good", "Inside its band") : tag("small", "Too few rounds to tell");
}

function card(/** @type {[string, Reading]} */ [name, game]) {
	const { alarm, scored_rtp, expected_rtp, paid_rtp } = game;
	const band = (alarm || game.verdict === "pass") && game.band;
	const share = (/** @type {number | null} */ rtp) => (rtp === null || !game.band ? "–" : percent(rtp, 2));
	const expected = game.estimated ? "Estimated RTP" : "Expected RTP";
	return tag(
		`section.card.panel${alarm ? ".alarm" : ""}`,
		tag("div.split", tag("h2", title(name)), verdict(game)),
		tag(
			"dl.readouts",
			...figures({ "Scored RTP": share(scored_rtp), [expected]: share(expected_rtp), "Paid RTP": share(paid_rtp) }),
		),
		band && gauge(scored_rtp, expected_rtp, band),
		tag(
			"p.soft",
			plural(game.rounds, "round"),
			band && ` · band ${band.map(share).join(" to ")}`,
			!band && !!game.rounds_needed && ` · a verdict needs about ${count(game.rounds_needed)} more`,
		),
		...[game.stopped_because, ...game.refused].map((text) => text && tag("p.bad", text)),
	);
}

/** What has gone wrong, now and before. */
const incidents = (/** @type {Health} */ { cause, workers_replaced, last_replaced, last_outage }) => [
	cause && tag("p.bad", `Cause: ${cause}`),
	last_outage &&
		tag(
			"p",
			`The last outage, at ${moment(1000 * last_outage.at)}, took ${Math.ceil(last_outage.seconds)} s: ${last_outage.cause}`,
		),
	last_replaced &&
		tag(
			"p",
			`${plural(workers_replaced, "worker")} replaced, the last at ${moment(1000 * last_replaced.at)}: ${last_replaced.why}`,
		),
];

/** With no status, nothing is known. @type {(status?: Health) => void} */
const drawServer = (status) => {
	const figure = (/** @type {number | undefined} */ value) => (value === undefined ? "–" : count(Math.round(value)));
	const named = {
		Health: tag(status?.status === "ok" ? "span.good" : "span.bad", status?.status ?? "no answer"),
		"Rounds a second": figure(status?.rounds_per_second),
		Connections: figure(status?.connections),
		Tables: figure(status?.tables),
		Workers: figure(status?.workers),
	};
	fill($("readouts"), ...figures(named));
	fill($("incidents"), ...(status ? incidents(status) : []));
	$("games").classList.toggle("old", !status);
};

async function refresh() {
	try {
		const status = await (await fetch("status", { signal: AbortSignal.timeout(10_000) })).json();
		/** @type {[string, Reading][]} */
		const games = Object.entries(status.games);
		drawServer(status);
		update($("games"), games, ...games.map(card));
		const alarms = games.filter(([, game]) => game.alarm).map(([name]) => name);
		banner(alarms.length ? `Alarm: the RTP of ${alarms.join(" and ")} has left its band.` : "");
	} catch {
		drawServer();
		banner("The server does not answer, so the figures below are old. Trying again every second.");
	}
	setTimeout(refresh, 1000);
}

refresh();
