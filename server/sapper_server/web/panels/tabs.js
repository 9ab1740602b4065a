// The panels under the game.
import { miniature } from "../games/board.js";
import { $, art, el, fill, range, set, tag } from "../lib/dom.js";
import { drawHistory } from "./history.js";
import { drawOdds } from "./odds.js";

const panels = ["rules", "odds", "history", "fairness"].map($);
const tabs = panels.map((panel, index) => {
	set(panel, { role: "tabpanel", "aria-labelledby": `tab-${panel.id}` });
	return el("button", { id: `tab-${panel.id}`, role: "tab", click: () => select(index) }, panel.dataset.tab);
});

function select(/** @type {number} */ chosen) {
	tabs.forEach((tab, index) => {
		set(tab, { "aria-selected": index === chosen, tabindex: index === chosen ? 0 : -1 });
		panels[index].hidden = index !== chosen;
	});
	drawOdds();
	drawHistory();
}

/** Keep the rules of these games, and hide the rest. */
export function showRules(/** @type {(string | false)[]} */ ...names) {
	for (const part of document.querySelectorAll("[data-game]"))
		part.toggleAttribute("hidden", !names.includes(`${part.getAttribute("data-game")}`));
	drawHistory();
}

$("tabs").onkeydown = ({ key, target }) => {
	const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
	const tab = step && tabs.at((tabs.indexOf(/** @type {HTMLElement} */ (target)) + step) % tabs.length);
	if (!tab) return;
	tab.focus();
	tab.click();
};

const squares = range(5).map((mines) => {
	const picture = miniature(
		`A square with ${mines} of 4 mines`,
		range(4).map((cell) => cell < mines && art("mine")),
	);
	return tag(
		mines === 3 ? "figure.bad" : "figure",
		picture,
		tag("figcaption", mines === 3 ? tag("b", "Never") : "Can be"),
	);
});
fill($("squares"), ...squares);
fill($("tabs"), ...tabs);
select(0);
