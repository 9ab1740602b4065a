// From an address to the lobby, a seat or a place to watch from.
import { isCut, SapperError } from "../client/sapper.js";
import { variant } from "../lib/format.js";
import { likeness } from "../lib/names.js";
import { notify } from "../lib/notices.js";
import { loadAssets } from "../lib/page.js";
import { thisTab } from "../lib/storage.js";
import { ask } from "../session/connection.js";
import { codeOf, reason } from "../session/refusals.js";
import { session } from "../session/state.js";
import { readLink, tableLink } from "./link.js";
import { openLobby } from "./lobby.js";
import { openTable } from "./table.js";

/** The player has been at this table, or has said that they mean it and none of a like name. */
const meant = () => thisTab.load("table", "");

/** @type {(question: string, ways: Record<string, [import("./link.js").Wanted, string?]>) => Promise<Place>} */
const askInLobby = (question, ways) => {
	history.replaceState(null, "", "#tables");
	const go = (/** @type {(typeof ways)[string]} */ [table, how]) => {
		thisTab.save("table", table.name);
		location.assign(tableLink(table, how));
	};
	return openLobby({ question, ways: Object.entries(ways).map(([label, way]) => [label, () => go(way)]) });
};

/** @type {(wanted: import("./link.js").Wanted, watching: boolean) => Promise<Place>} */
const join = async (wanted, watching) => {
	const { name } = wanted;
	const { tables } = await ask("tables");
	const listed = tables.find((table) => table.name === name);
	const alike = !listed && name !== meant() && tables.find((table) => likeness(table.name) === likeness(name));
	if (alike)
		return askInLobby(`There is no table “${name}”, but “${alike.name}” is open.`, {
			[watching ? "Watch that one" : "Sit at that one"]: [alike, watching ? "watch" : "table"],
			"Open a new one": [wanted],
		});
	const { game, options } = listed ?? wanted;
	// A watcher who was here before may be back ahead of the players.
	const watch = () => openTable("watch", { table: name, game, options, create: name === meant() });
	const sit = () =>
		openTable("sit", { table: name, game, options }).catch((error) => {
			if (!listed || codeOf(error) !== "table_full") throw error;
			watching = true;
			notify("Every seat is taken, so you are watching.");
			return watch();
		});
	const { place, table } = await (watching ? watch() : sit());
	thisTab.save("table", name);
	history.replaceState(null, "", tableLink(table, watching ? "watch" : "table"));
	const differs = Object.entries(wanted.options).some(([option, value]) => table.options[option] !== value);
	if (differs || (wanted.game ?? table.game) !== table.game)
		notify(`This table was already open, as ${variant({ game: table.game, options: table.options })}.`);
	return place;
};

/** @type {(address: URLSearchParams, connected: boolean) => Promise<Place>} */
export const openTables = async (address, connected) => {
	await loadAssets(new URL("style.css", import.meta.url));
	const wanted = readLink(
		address,
		[...session.games.values()].filter(({ tables }) => tables),
	);
	if (!wanted.name) return openLobby();
	// The address stays, to be tried again when the line is back.
	const waitInLobby = () => openLobby({ question: `You will join “${wanted.name}” once you are connected.`, ways: [] });
	if (!connected) return waitInLobby();
	try {
		return await join(wanted, !address.has("table"));
	} catch (error) {
		if (!(error instanceof SapperError)) throw error;
		if (isCut(error)) return waitInLobby();
		if (error.code === "no_table")
			return askInLobby(`There is no table “${wanted.name}” to watch.`, { "Open it and sit down": [wanted] });
		return askInLobby(
			error.code === "bad_request" ? "A table’s name has up to 32 ordinary characters." : reason(error),
			{},
		);
	}
};
