// The list of tables, and the form that opens one.
import { $, button, choice, field, fill, tag, update } from "../lib/dom.js";
import { nameOf, variant } from "../lib/format.js";
import { named } from "../lib/names.js";
import { notify } from "../lib/notices.js";
import { ticket } from "../panels/fairness.js";
import { showRules } from "../panels/tabs.js";
import { optionFields } from "../play/options.js";
import { screenOf } from "../play/screens.js";
import { setUp } from "../play/setup.js";
import { peek } from "../session/connection.js";
import { session } from "../session/state.js";
import { tableLink } from "./link.js";
import { rules } from "./news.js";

/** @type {Options} */
let options = {};

async function choose(/** @type {Options} */ wanted) {
	const game = /** @type {Game} */ (session.games.get(field("table-game").value));
	const screen = await screenOf(game.name, game.source);
	if ($("lobby").hidden || field("table-game").value !== game.name) return;
	options = optionFields($("table-options"), { game, screen }, wanted, choose);
	// The panels below describe the table that would be opened.
	setUp(game, screen, options);
	showRules(...rules());
	ticket("", false);
}

function row(/** @type {Listing} */ table) {
	const { name, players, capacity, watchers } = table;
	/** @type {(label: string, how: string) => HTMLElement} */
	const way = (label, how) =>
		button(label, () => location.assign(tableLink(table, how)), { "aria-label": `${label}: ${name}` });
	const about = `${variant(table)} · ${players} of ${capacity} seats${watchers ? ` · ${watchers} watching` : ""}`;
	return tag(
		"li",
		tag("span", tag("b", named(name)), tag("small", about)),
		way("Watch", "watch"),
		// A full table may have an idle seat to give up.
		way("Sit", "table"),
	);
}

async function refresh() {
	const tables = document.hidden || session.state !== "live" ? null : (await peek("tables"))?.tables.slice(0, 50);
	if (tables) update($("tables"), tables, ...tables.map(row));
}

/** @type {(asking?: {question: string, ways: [string, () => unknown][]}) => Promise<Place>} */
export const openLobby = async (asking) => {
	const names = [...session.games.values()].filter(({ tables }) => tables).map(({ name }) => name);
	const answers = asking?.ways.map(([label, run]) => button(label, run)) ?? [];
	fill($("question"), asking && tag("div.notice", tag("p", asking.question), tag("div.row", ...answers)));
	update($("table-game"), names, ...names.map((name) => choice(name, nameOf(name))));
	[$("lobby").hidden, $("play").hidden] = [false, true];
	await choose(options);
	refresh();
	const refreshing = setInterval(refresh, 2000);
	const close = () => {
		clearInterval(refreshing);
		[$("lobby").hidden, $("play").hidden] = [true, false];
	};
	return { close };
};

$("table-game").onchange = () => choose({}).catch(() => notify("That game could not be loaded."));
$("open-table").onsubmit = (event) => {
	event.preventDefault();
	location.assign(tableLink({ name: field("table-name").value.trim(), game: field("table-game").value, options }));
};
