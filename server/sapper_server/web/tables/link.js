// A table's address.

/** @typedef {{name: string, game?: string, options: Options}} Wanted */

/**
 * It names the game too, so it opens the same table again once that has emptied.
 * @type {(table: Wanted, how?: string) => string}
 */
export const tableLink = ({ name, game, options }, how = "table") => {
	const fields = Object.entries({ [how]: name, game, ...options }).filter(([, value]) => value !== undefined);
	return new URL(`#${new URLSearchParams(fields.map(([key, value]) => [key, `${value}`]))}`, location.href).href;
};

/** Whatever else an address has gathered on its way is ignored. @type {(address: URLSearchParams, games: Game[]) => Wanted} */
export const readLink = (address, games) => {
	const name = (address.get("table") ?? address.get("watch") ?? "").trim().normalize();
	const game = address.get("game") || undefined;
	const known = Object.keys((games.find(({ name }) => name === game) ?? games[0]).options);
	const given = known.filter((option) => /^\d{1,9}$/.test(address.get(option) ?? ""));
	return { name, game, options: Object.fromEntries(given.map((option) => [option, Number(address.get(option))])) };
};
