// The list of tables, and the form that opens one.
import { $, button, field, fill, set, tag, update } from "../lib/dom.js";
import { title, variant } from "../lib/format.js";
import { ticket } from "../panels/fairness.js";
import { showRules } from "../panels/tabs.js";
import { peek, session } from "../session.js";
import { choice, optionFields, setUp } from "./setup.js";

/** @type {Options} */
let options = {};

/**
 * The link names the game too, so it opens the same table again once that has emptied.
 * @type {(table: Pick<Listing, "name" | "game" | "options">, how?: string) => string}
 */
export const tableLink = ({ name, game, options }, how = "table") => {
	const fields = Object.entries({ [how]: name, game, ...options }).map(([key, value]) => [key, `${value}`]);
	return new URL(`#${new URLSearchParams(fields)}`, location.href).href;
};

function choose(/** @type {Options} */ wanted) {
	options = optionFields($("table-options"), session.games[field("table-game").value], wanted, choose);
	// The panels below describe the table that would be opened.
	setUp(field("table-game").value, options);
	showRules(field("table-game").value, "tables");
	ticket("", true);
}

function row(/** @type {Listing} */ table) {
	const { name, players, capacity, watchers } = table;
	/** @type {(label: string, how: string) => HTMLElement} */
	const way = (label, how) =>
		set(
			button(label, () => location.assign(tableLink(table, how))),
			{ "aria-label": `${label}: ${name}` },
		);
	const about = `${variant(table)} · ${players} of ${capacity} seats${watchers ? ` · ${watchers} watching` : ""}`;
	return tag(
		"li",
		tag("span", tag("b", tag("bdi", name)), tag("small", about)),
		way("Watch", "watch"),
		players < capacity && way("Sit", "table"),
	);
}

async function refresh() {
	const tables = $("lobby").hidden || document.hidden ? null : (await peek("tables"))?.tables.slice(0, 50);
	if (tables) update($("tables"), tables, ...tables.map(row));
}

export function openLobby() {
	const games = Object.values(session.games).filter(({ tables }) => tables);
	fill($("table-game"), ...games.map(({ name }) => choice(name, title(name))));
	choose({});
	refresh();
}

setInterval(refresh, 2000);
$("table-game").onchange = () => choose({});
$("open-table").onsubmit = (event) => {
	event.preventDefault();
	location.assign(tableLink({ name: field("table-name").value.trim(), game: field("table-game").value, options }));
};
