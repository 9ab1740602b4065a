// The course of a round on a board of mines.

/**
 * `stand` gives the cells on offer, the prize and what is shown, once these cells are safe.
 * @param {number[] | undefined} mines Unknown while a table's board is still secret.
 * @param {(safe: number[]) => Position & {eligible: number[]}} stand
 * @returns {Course}
 */
export function* sweep(mines, stand) {
	/** @type {number[]} */
	const revealed = [];
	const hidden = { mines };
	for (;;) {
		const { eligible, prize, shows: own } = stand(revealed);
		const shows = { ...own, revealed, hit: undefined };
		if (!eligible.length) return { prize, shows, hidden };
		const cell = yield { eligible, prize, shows, hidden };
		if (mines?.includes(cell)) return { prize: 0, shows: { ...shows, hit: cell }, hidden };
		revealed.push(cell);
	}
}
