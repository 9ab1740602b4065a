// The panels under the game.
import { $, el, fill, set } from "../lib/dom.js";
import { range } from "../lib/lists.js";
import { setup } from "../play/setup.js";
import { drawHistory } from "./history.js";
import { drawOdds } from "./odds.js";

const panels = ["rules", "odds", "history", "fairness"].map($);
const tabs = panels.map((panel, index) => {
	set(panel, { role: "tabpanel", "aria-labelledby": `tab-${panel.id}` });
	return el("button", { id: `tab-${panel.id}`, role: "tab", click: () => select(index) }, panel.dataset.tab);
});

function select(/** @type {number} */ chosen) {
	for (const index of range(tabs.length)) {
		set(tabs[index], { "aria-selected": index === chosen, tabindex: index === chosen ? 0 : -1 });
		panels[index].hidden = index !== chosen;
	}
	drawOdds();
	drawHistory();
}

/** The rules of the game that is set up, after those of the place where it is played. */
export function showRules(/** @type {Child[]} */ ...first) {
	fill($("game-rules"), ...first, ...setup.screen.rules(setup.game));
	$("leaving").hidden = !setup.game.moves.length || setup.shared;
	drawHistory();
}

$("tabs").onkeydown = ({ key, target }) => {
	const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
	const tab = step && tabs.at((tabs.indexOf(/** @type {HTMLElement} */ (target)) + step) % tabs.length);
	if (!tab) return;
	tab.focus();
	tab.click();
};

fill($("tabs"), ...tabs);
select(0);
