// The operator's page: `/status`, read once a second.
import { figures, gauge } from "./lib/charts.js";
import { $, fill, tag, update } from "./lib/dom.js";
import { count, percent, plural, title } from "./lib/format.js";
import { banner } from "./lib/notices.js";
import "./lib/page.js";

/** @typedef {Record<"rounds" | "paid_rtp" | "expected_rtp" | "scored_rtp", number> & {band: number[] | null, alarm: boolean, estimated: boolean, stopped: boolean}} Reading */

/** A band that is wider than this would pass even a badly broken game. */
const TELLING_BAND = 0.2;

const telling = (/** @type {Reading} */ { alarm, band }) =>
	band && (alarm || band[1] - band[0] <= TELLING_BAND) && band;

function verdict(/** @type {Reading} */ game) {
	if (game.stopped) return tag("b.bad", "Stopped by a mistake: see the log");
	if (game.alarm) return tag("b.bad", "Alarm");
	if (!game.band) return tag("small", "No play yet");
	return telling(game) ? tag("b.good", "Inside its band") : tag("small", "Too few rounds to tell");
}

function card(/** @type {[string, Reading]} */ [name, game]) {
	const { alarm, scored_rtp, expected_rtp, paid_rtp } = game;
	const band = telling(game);
	const share = (/** @type {number | null} */ rtp) => (rtp === null ? "–" : percent(rtp, 2));
	const expected = game.estimated ? "Estimated RTP" : "Expected RTP";
	return tag(
		`section.card.panel${alarm ? ".alarm" : ""}`,
		tag("div.split", tag("h2", title(name)), verdict(game)),
		tag(
			"dl.readouts",
			...figures({ "Scored RTP": share(scored_rtp), [expected]: share(expected_rtp), "Paid RTP": share(paid_rtp) }),
		),
		band && gauge(scored_rtp, expected_rtp, band),
		tag("p.soft", plural(game.rounds, "round"), band && ` · band ${band.map(share).join(" to ")}`),
	);
}

/** With no status, nothing is known. @type {(status?: Record<string, number> & {status: string}) => void} */
const drawServer = (status) => {
	const figure = (/** @type {string} */ name) => (status ? count(Math.round(status[name])) : "–");
	const named = {
		Health: tag(status?.status === "ok" ? "span.good" : "span.bad", status?.status ?? "no answer"),
		"Rounds a second": figure("rounds_per_second"),
		Connections: figure("connections"),
		Tables: figure("tables"),
		Workers: figure("workers"),
	};
	fill($("readouts"), ...figures(named));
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
