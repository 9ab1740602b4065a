// The live feed and the leaderboard.
import { $, el, field, fill, tag, update } from "../lib/dom.js";
import { coins, net, plural, stakedOn, variant } from "../lib/format.js";
import { who } from "../lib/names.js";
import { load, save } from "../lib/storage.js";
import { peek } from "../session/connection.js";
import { on, session } from "../session/state.js";

const FEED_ROWS = 6;
const TOP = 10;

/** The top ten, and then the player's own row. */
async function drawLeaders() {
	if (document.hidden || session.showing || session.cutOff || session.state !== "live") return;
	const { id } = session.player;
	const reply = await peek("leaderboard", { period: field("period").value, limit: TOP });
	if (!reply || session.showing) return;
	const shown = reply.leaders.map((leader, index) => ({ ...leader, rank: index + 1 }));
	if (reply.you && reply.you.rank > TOP) shown.push(reply.you);
	const rows = shown.map((leader) =>
		el(
			"li",
			{ "aria-current": leader.id === id || null },
			tag("span.rank", `${leader.rank}`),
			tag("span", who(leader, id), tag("small", plural(leader.rounds, "round"))),
			net(leader.profit),
		),
	);
	update($("leaders"), [id, shown], ...rows);
}

function subscribe() {
	save("feed", field("live").checked);
	peek("feed", { on: field("live").checked });
}

/** @type {HTMLElement[]} */
let rows = [];

// The player's own round is in the feed before it has played out, so the feed waits for it.
const drawFeed = () => session.showing || session.cutOff || fill($("feed"), ...rows);

field("live").checked = load("feed", true);
$("live").onchange = subscribe;
$("period").onchange = drawLeaders;
// This is also how a page that makes no move learns that its line has gone silent.
setInterval(drawLeaders, 5000);
on("online", subscribe);
on("online", drawLeaders);
on("ended", drawFeed);
on("feed", ({ rounds }) => {
	const fresh = rounds.map((round) => {
		const about = tag("small", `${variant(round)} · stake ${coins(stakedOn(round))}`);
		return tag("li", tag("span", who(round, session.player.id), about), net(round.payout - stakedOn(round)));
	});
	rows = [...fresh, ...rows].slice(0, FEED_ROWS);
	drawFeed();
});
