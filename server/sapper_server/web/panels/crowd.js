// The live feed and the leaderboard.
import { $, field, fill, tag } from "../lib/dom.js";
import { coins, net, plural, variant, who } from "../lib/format.js";
import { load, save } from "../lib/storage.js";
import { on, peek, session } from "../session.js";

const FEED_ROWS = 6;

async function drawLeaders() {
	const reply =
		document.hidden || session.showing ? null : await peek("leaderboard", { period: field("period").value, limit: 10 });
	if (!reply) return;
	const rows = reply.leaders.map((leader) => {
		const you = leader.id === session.player.id && " (you)";
		return tag("li", tag("span", who(leader), you, tag("small", plural(leader.rounds, "round"))), net(leader.profit));
	});
	fill($("leaders"), ...rows);
}

function subscribe() {
	save("feed", field("live").checked);
	peek("feed", { on: field("live").checked });
}

/** @type {HTMLElement[]} */
let rows = [];

// The player's own cascade is in the feed before it has played out, so the feed waits for it.
const drawFeed = () => session.showing || fill($("feed"), ...rows);

field("live").checked = load("feed", true);
$("live").onchange = subscribe;
$("period").onchange = drawLeaders;
setInterval(drawLeaders, 5000);
on("online", subscribe);
on("online", drawLeaders);
on("ended", drawFeed);
on("feed", ({ rounds }) => {
	const fresh = rounds.map((round) => {
		const about = tag("small", `${variant(round)} · stake ${coins(round.stake)}`);
		return tag("li", tag("span", who(round), about), net(round.payout - round.stake));
	});
	rows = [...fresh, ...rows].slice(0, FEED_ROWS);
	drawFeed();
});
