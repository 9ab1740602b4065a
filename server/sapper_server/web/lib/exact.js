// A game's settings as numbers. On the wire a fraction is text, such as "0.97" or "1/3".

/** Above and below the line. A decimal has nine places at most. @type {(setting: unknown) => bigint[]} */
export const ratio = (setting) =>
	`${setting}`.includes("/")
		? `${setting}`.split("/").map(BigInt)
		: [BigInt(Math.round(Number(setting) * 1e9)), 10n ** 9n];

export function share(/** @type {unknown} */ setting) {
	const [above, below] = ratio(setting);
	return Number(above) / Number(below);
}

/** Stake × rtp × above ÷ below, rounded down once. @type {(stake: number, rtp: unknown, above: bigint, below: bigint) => number} */
export const prize = (stake, rtp, above, below) => {
	const [kept, outOf] = ratio(rtp);
	return Number((BigInt(stake) * kept * above) / (outOf * below));
};
