// The stake and the options.
import { $, el, field, fill, set, tag } from "../lib/dom.js";
import { COIN, coins, parseAmount, reason, title } from "../lib/format.js";
import { load, save } from "../lib/storage.js";
import { emit, session } from "../session.js";

const COIN_VALUES = [1, 5, 10, 25, 50, 100, 500, 1000, 10_000].map((cents) => cents * 10_000);

/** What the next round would be. `stake` is 0 while what is typed can't be staked. */
export const setup = { game: "", options: /** @type {Options} */ ({}), stake: 0, shared: false };

/** @type {(value: number | string, label: string, selected?: boolean) => HTMLElement} */
export const choice = (value, label, selected) => el("option", { value, selected: selected || null }, label);

/**
 * A list for each of a game's options. Returns the options in force: those wanted, where they can be had.
 * @type {(parent: HTMLElement, game: Game, wanted: Options, changed: (options: Options) => void) => Options}
 */
export const optionFields = (parent, game, wanted, changed) => {
	/** @type {Options} */
	const options = {};
	const focused = [...parent.children].findIndex((label) => label.contains(document.activeElement));
	const fields = Object.entries(game.options).map(([name, option]) => {
		const values = option.values.filter((value) => name !== "mines" || value < (options.cells ?? Infinity));
		options[name] = values.findLast((value) => value <= (wanted[name] ?? option.default)) ?? option.default;
		const label = (/** @type {number} */ n) => (name === "cells" ? `${n ** 0.5} × ${n ** 0.5}` : `${n}`);
		const list = /** @type {HTMLSelectElement} */ (
			tag("select", ...values.map((n) => choice(n, label(n), n === options[name])))
		);
		list.onchange = () => changed({ ...options, [name]: +list.value });
		return tag("label", name === "cells" ? "Board" : title(name), list);
	});
	fill(parent, ...fields);
	fields[focused]?.querySelector("select")?.focus();
	return options;
};

export function useOptions(/** @type {Options} */ wanted) {
	setup.options = optionFields($("options"), session.games[setup.game], wanted, useOptions);
	read();
}

/** At a table, the options are the table's. @type {(game: string, fixed?: Options) => void} */
export const setUp = (game, fixed) => {
	const saved = load(`setup.${game}`, { options: {}, typed: "1", coin: COIN });
	const inCoins = game === "classic" && !fixed;
	Object.assign(setup, { game, options: fixed, shared: !!fixed });
	fill($("coin"), ...COIN_VALUES.map((value) => choice(value, coins(value), value === (inCoins ? saved.coin : COIN))));
	fill($("stake-label"), inCoins ? "Coins" : "Stake");
	$("coin-field").hidden = !inCoins;
	$("halve").hidden = $("double").hidden = inCoins;
	$("hints-field").hidden = !session.games[game].tables;
	field("hints").checked = load(`hints.${game}`, game === "pattern");
	field("stake").value = fixed ? load("table-stake", "1") : saved.typed;
	fill($("options"));
	if (fixed) read();
	else useOptions(saved.options);
};

function read() {
	const { min, max, step } = session.games[setup.game].stake;
	const [typed, coin] = [field("stake").value, +field("coin").value];
	let note = `${coins(min)} to ${coins(max)} coins, in steps of ${coins(step)}.`.replaceAll(".00", "");
	setup.stake = 0;
	try {
		const stake = (parseAmount(typed) * coin) / COIN;
		if (stake >= min && stake <= max && stake % step === 0) {
			setup.stake = stake;
			if (!$("coin-field").hidden) note = `Stake: ${coins(stake)}`;
			if (setup.shared) save("table-stake", typed);
			else save(`setup.${setup.game}`, { options: setup.options, typed, coin });
		}
	} catch (error) {
		note = reason(error);
	}
	fill(set($("stake-note"), { class: setup.stake ? "soft" : "soft bad" }), note);
	set($("stake"), { "aria-invalid": !setup.stake });
	emit("setup");
	emit("change");
}

function scale(/** @type {number} */ factor) {
	const { min, max, step } = session.games[setup.game].stake;
	field("stake").value = `${Math.min(max, Math.max(min, Math.floor((setup.stake * factor) / step) * step)) / COIN}`;
	read();
}

/** Why a round can't be staked on now, if it can't. */
export function obstacle() {
	if (!setup.stake) return "Check the stake";
	return setup.stake > session.balance ? "Not enough coins" : "";
}

$("stake").oninput = $("coin").onchange = read;
$("halve").onclick = () => scale(0.5);
$("double").onclick = () => scale(2);
$("hints").onchange = () => {
	save(`hints.${setup.game}`, field("hints").checked);
	emit("change");
};
