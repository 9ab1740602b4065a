// What every control and message follows, and the events that tell of a change.

export const session = {
	// These are copied from the client, by session/connection.js.
	/** @type {import("../client/sapper.js").State} */
	state: "connecting",
	/** What led to the state. session/banner.js has the words for each. */
	why: "",
	/** @type {Player} */
	player: { id: "", name: null },
	token: "",
	balance: 0,
	commitment: "",
	/** @type {Map<string, Game>} */
	games: new Map(),

	/** A request of the player's is on its way. */
	busy: false,
	/** A round is open on this connection. */
	atStake: false,
	/** A round was cut off, and has not been shown again yet. */
	cutOff: false,
	/** What is already decided is playing out, and `unshown` of its payout is still to come. */
	showing: false,
	unshown: 0,
};

/** An open round can be played on, even on a slow line. */
export const isConnected = () => session.state === "live" || session.state === "slow";

/** The line is sound and nothing is going on, so something new may begin. */
export const isFree = () =>
	session.state === "live" && !(session.busy || session.atStake || session.cutOff || session.showing);

/** @type {Record<string, ((message: Message) => unknown)[]>} */
const listeners = {};

/**
 * Listen for a server's event, for any `message`, or for one of the page's: `change` (of anything), `games` (they
 * are known), `online`, `offline`, `wallet` (it is another one), `setup` (the stake or options), `ended` (a round of
 * the player's) or `watched` (the end of a table's board).
 * @type {(name: string, listener: (message: Message) => unknown) => void}
 */
export const on = (name, listener) => {
	listeners[name] = [...(listeners[name] ?? []), listener];
};

/** @type {(name: string, message?: Partial<Message>) => void} */
export const emit = (name, message) => {
	for (const listener of listeners[name] ?? []) listener(/** @type {Message} */ (message));
};

export function change(/** @type {Partial<typeof session>} */ fields = {}) {
	Object.assign(session, fields);
	emit("change");
}
