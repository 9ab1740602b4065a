// The operator's page: `/status`, read once a second.
import { figures, gauge } from "./lib/charts.js";
import { $, fill, tag, update } from "./lib/dom.js";
import { count, percent, plural, title } from "./lib/format.js";
import { dismiss, notify } from "./lib/page.js";

/** @typedef {Record<"rounds" | "paid_rtp" | "expected_rtp" | "scored_rtp", number> & {band: number[] | null, alarm: boolean, estimated: boolean}} Reading */

let warned = "";

function card(/** @type {[string, Reading]} */ [name, game]) {
	const { band, alarm, scored_rtp, expected_rtp, paid_rtp } = game;
	const share = (/** @type {number | null} */ rtp) => (rtp === null ? "–" : percent(rtp, 2));
	const expected = game.estimated ? "Estimated RTP" : "Expected RTP";
	const state = alarm ? tag("b.bad", "Alarm") : band ? tag("b.good", "Inside its band") : tag("small", "No play yet");
	return tag(
		`section.card.panel${alarm ? ".alarm" : ""}`,
		tag("div.split", tag("h2", title(name)), state),
		tag(
			"dl.readouts",
			...figures({ "Scored RTP": share(scored_rtp), [expected]: share(expected_rtp), "Paid RTP": share(paid_rtp) }),
		),
		band && gauge(scored_rtp, expected_rtp, band),
		tag("p.soft", plural(game.rounds, "round"), band && ` · band ${band.map(share).join(" to ")}`),
	);
}

function warn(/** @type {string} */ text) {
	if (text !== warned) text ? notify(text, {}) : dismiss();
	warned = text;
}

async function refresh() {
	try {
		const status = await (await fetch("status", { signal: AbortSignal.timeout(10_000) })).json();
		/** @type {[string, Reading][]} */
		const games = Object.entries(status.games);
		const named = {
			Health: tag(status.status === "ok" ? "span.good" : "span.bad", status.status),
			"Rounds a second": count(Math.round(status.rounds_per_second)),
			Connections: count(status.connections),
			Tables: count(status.tables),
			Workers: count(status.workers),
		};
		fill($("readouts"), ...figures(named));
		update($("games"), games, ...games.map(card));
		const alarms = games.filter(([, game]) => game.alarm).map(([name]) => name);
		warn(alarms.length ? `Alarm: the RTP of ${alarms.join(" and ")} has left its band.` : "");
	} catch {
		warn("The server does not answer, so these figures are old. Trying again every second.");
	}
	setTimeout(refresh, 1000);
}

refresh();
