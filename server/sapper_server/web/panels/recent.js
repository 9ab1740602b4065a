// What the last few rounds of this visit paid.
import { $, fill, tag } from "../lib/dom.js";
import { times } from "../lib/format.js";
import { on } from "../session.js";

const list = tag("ol.recent");

on("ended", ({ round: { payout, stake } }) => {
	fill(list, tag(payout > stake ? "li.good" : "li", times(payout / stake)), ...[...list.children].slice(0, 7));
	fill($("recent"), tag("small", "Your last rounds"), list);
});
