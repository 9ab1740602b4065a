// The session's states, which every control and message follows, and the events that tell of a change.

/** @typedef {"connecting" | "live" | "slow" | "offline" | "replaced"} State */
/** @typedef {"dial" | "welcome" | "late" | "answer" | "lose" | "yield"} Happening */

/** What is not listed changes nothing. @type {Record<State, Partial<Record<Happening, State>>>} */
const NEXT = {
	connecting: { dial: "connecting", welcome: "live", lose: "offline", yield: "replaced" },
	live: { dial: "connecting", late: "slow", lose: "offline", yield: "replaced" },
	slow: { dial: "connecting", answer: "live", lose: "offline", yield: "replaced" },
	offline: { dial: "connecting" },
	replaced: { dial: "connecting" },
};

export const session = {
	/** @type {State} */
	state: "connecting",
	/** What led to the state. session/banner.js has the words for each. */
	why: "",
	/** A move is on its way. */
	busy: false,
	/** A round is open, so leaving would forfeit it. */
	atStake: false,
	/** A round was cut off, and how it ended has not been shown yet. */
	cutOff: false,
	/** A round that is already paid is playing out, and `unshown` of its payout is still to come. */
	showing: false,
	unshown: 0,
	/** @type {Player} */
	player: { id: "", name: null },
	token: "",
	balance: 0,
	commitment: "",
	/** @type {Map<string, Game>} */
	games: new Map(),
};

/** An open round can be played on, even on a slow line: a Bank that gets through saves it. */
export const isConnected = () => session.state === "live" || session.state === "slow";

/** The line is sound and nothing is going on, so something new may begin. */
export const isFree = () =>
	session.state === "live" && !(session.busy || session.atStake || session.cutOff || session.showing);

/** @type {Record<string, ((message: Message) => unknown)[]>} */
const listeners = {};

/**
 * Listen for a server's event, or for one of the page's: `change` (of anything), `games` (they are known),
 * `online`, `offline`, `wallet` (it is another one), `setup` (the stake or options) or `ended` (a round).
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

/** @type {(happening: Happening, why?: string) => void} */
export const happen = (happening, why = "") => {
	const [state, was] = [NEXT[session.state][happening], isConnected()];
	if (!state) return;
	Object.assign(session, { state, why });
	if (was && !isConnected()) Object.assign(session, { cutOff: session.cutOff || session.atStake, atStake: false });
	if (was !== isConnected()) emit(was ? "offline" : "online");
	change();
};
