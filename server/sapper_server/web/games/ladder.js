// The ladder's steps.
import { art, el, fill, set, tag, update } from "../lib/dom.js";
import { cents, percent, times } from "../lib/format.js";
import { show } from "./stage.js";

const list = el("ol.ladder", { "aria-label": "Steps" });

/** @type {(ladder: Ladder, round: Round | undefined, next: Odds | undefined, plain: Step[]) => void} */
export const drawLadder = ({ targets }, round, next, plain) => {
	const { step = 0, rain = 0, status, quote, payout } = round ?? {};
	if (list.children.length !== targets.length) fill(list, ...targets.map((_, index) => el("li", { "--step": index })));
	targets.forEach((target, index) => {
		const ahead = index === step && (status === "lost" ? "slipped" : status === "open" && "next");
		const here = index === step - 1 && status !== "lost";
		const kind = here ? "here" : index < step ? "climbed" : ahead || "";
		// Past Rain, only the server's figures for this step and the next are known.
		const prize = here ? (quote ?? payout) : ahead === "next" ? next?.quote : !rain && plain[index]?.quote;
		const wet = index >= step - 1 && Math.min(rain, Math.max(...targets) - target);
		const note = kind === "slipped" ? "slipped" : kind === "next" && next && percent(next.chance);
		update(
			set(list.children[index], { class: kind, "aria-current": here ? "step" : null }),
			[kind, prize, wet, note],
			!!wet && art("rain"),
			tag("b", times(target / 100), !!wet && tag("small", ` +${(wet / 100).toFixed(2)}`)),
			note && tag("small", note),
			!!prize && tag("span", cents(prize)),
		);
	});
	show(list);
};
