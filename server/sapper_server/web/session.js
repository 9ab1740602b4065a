// The player's connection: hello, the balance, and what to do when the line is lost.
import { reason } from "./lib/format.js";
import { dismiss, notify } from "./lib/page.js";
import { closed, Refused, Socket } from "./lib/socket.js";
import { load, save } from "./lib/storage.js";

const SLOW_MS = 8000;

export const session = {
	online: false,
	/** A move is on its way. */
	busy: false,
	/** Money is at stake, so leaving would forfeit it. */
	inRound: false,
	/** @type {Player} */
	player: { id: "", name: null },
	token: "",
	balance: 0,
	/** A cascade round is playing out, and `unshown` of its payout is still to come. */
	showing: false,
	unshown: 0,
	/** A round was cut off, and the balance would give its end away. */
	resuming: false,
	commitment: "",
	/** @type {Record<string, Game>} */
	games: {},
};

/** @type {Record<string, ((message: Message) => unknown)[]>} */
const listeners = {};

/**
 * Listen for a server's event, or for `online`, `offline`, `change`, `setup`, `ended` or `unknown_token`.
 * @type {(name: string, listener: (message: Message) => unknown) => void}
 */
export const on = (name, listener) => {
	listeners[name] = [...(listeners[name] ?? []), listener];
};

/** @type {(name: string, message?: Partial<Message>) => void} */
export const emit = (name, message) => {
	for (const listener of listeners[name] ?? []) listener(/** @type {Message} */ (message));
};

/** @type {Socket | undefined} */
let socket;
/** @type {Promise<unknown>} */
let opening = Promise.resolve();
let retry = 0;
let failures = 0;

function absorb(/** @type {Message} */ message) {
	session.balance = message.balance ?? session.balance;
	session.commitment = message.commitment ?? session.commitment;
	return message;
}

/** @type {(op: string, fields?: object) => Promise<Message>} */
export const ask = async (op, fields) => {
	if (!socket) throw closed();
	return socket.ask(op, fields);
};

/** For what is only looked at: a refusal or a lost line gives nothing. @type {(op: string, fields?: object) => Promise<Message | null>} */
export const peek = (op, fields) => ask(op, fields).catch(() => null);

/** Run one move at a time. Another that comes meanwhile is dropped, not queued. */
export async function move(/** @type {() => Promise<unknown>} */ work) {
	if (session.busy || !session.online) return;
	session.busy = true;
	dismiss();
	emit("change");
	let late = false;
	const slow = setTimeout(() => {
		late = true;
		notify("The server is slow to answer. Your move was sent once.", { "Forfeit and reconnect": reconnect });
	}, SLOW_MS);
	try {
		await work();
		if (late && session.online) dismiss();
	} catch (error) {
		if (session.online) notify(reason(error));
	} finally {
		clearTimeout(slow);
		session.busy = false;
		emit("change");
	}
}

/** Say hello on a new socket. If that is refused, the old one stays. */
export function connect(/** @type {{token?: string, name?: string}} */ hello) {
	const attempt = opening.then(async () => {
		const fresh = new Socket();
		try {
			const { games } = await fresh.ask("games");
			const { player, token } = absorb(await fresh.ask("hello", hello));
			if (session.online) goOffline();
			Object.assign(session, { player, token, online: true, games: Object.fromEntries(games.map((g) => [g.name, g])) });
		} catch (error) {
			fresh.close();
			throw error;
		}
		socket = fresh;
		failures = 0;
		clearTimeout(retry);
		save("token", session.token);
		fresh.onmessage = absorb;
		fresh.onevent = emit;
		// Our own hello closes the socket before it, and that is no news.
		fresh.closed.then((code) => opening.then(() => socket === fresh && lose(code)));
		dismiss();
		emit("online");
		emit("change");
	});
	opening = attempt.catch(() => {});
	return attempt;
}

function goOffline() {
	socket?.close();
	socket = undefined;
	session.online = session.inRound = false;
	emit("offline");
	emit("change");
}

function lose(/** @type {number} */ code) {
	const forfeit = session.inRound ? " Your open round was forfeited." : "";
	goOffline();
	if (code === 4001)
		notify(`This wallet is now in use in another tab or browser.${forfeit}`, { "Play here": reconnect });
	else if (code === 1008) notify(`The server closed this idle connection.${forfeit}`, { Reconnect: reconnect });
	else tryLater(code === 1001 ? "The server is shutting down." : "The connection was lost.");
}

function tryLater(/** @type {string} */ why) {
	notify(`${why} Trying again shortly.`, { "Try now": reconnect });
	retry = setTimeout(reconnect, Math.min(15, 2 ** failures++) * (750 + 500 * Math.random()));
}

let reconnecting = false;

export async function reconnect() {
	if (reconnecting) return;
	reconnecting = true;
	clearTimeout(retry);
	try {
		await connect({ token: load("token", "") || undefined });
	} catch (error) {
		if (error instanceof Refused && ["unknown_token", "bad_request"].includes(error.code)) emit("unknown_token");
		else tryLater(`${reason(error)}.`);
	} finally {
		reconnecting = false;
	}
}
