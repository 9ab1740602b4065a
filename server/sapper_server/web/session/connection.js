// The line to the server. Only this file moves the session from state to state.
import { dismiss, notify } from "../lib/notices.js";
import { load, save } from "../lib/storage.js";
import { codeOf, isCut, Refused, reason } from "./refusals.js";
import { Socket } from "./socket.js";
import { change, emit, happen, isConnected, session } from "./state.js";
import { storedToken, storeToken } from "./tokens.js";

const DIAL_MS = 10_000;
/** After a crash, a server takes up to 30 s to free a wallet or refuse. */
const HELLO_MS = 40_000;
const GIVE_UP_MS = 15_000;
const REPLACED = 4001;
/** @type {Record<number, string>} */
const CLOSE_CODES = { 1001: "stopped", 1008: "idle", 1013: "unavailable" };
/** Trying again would not help these, or is not wanted. */
const FINAL = ["idle", "unknown_token", "blocked"];

/** In use, or being opened. @type {Socket | undefined} */
let socket;
/** The last one that had the wallet. A goodbye on it would forfeit its round, so it is left for a `hello` to replace. @type {Socket | undefined} */
let former;
/** The server's name for that one, which it may still think alive. It is all that we push out unasked. */
let connection = load("left", "");
/** @type {Promise<unknown>} */
let switching = Promise.resolve();
let timer = 0;
let failures = 0;

/** @type {(op: string, fields?: object) => Promise<Message>} */
export const ask = (op, fields) =>
	socket && isConnected() ? socket.ask(op, fields) : Promise.reject(Refused.closed());

/** For what is only looked at: a refusal or a lost line gives nothing. @type {(op: string, fields?: object) => Promise<Message | null>} */
export const peek = (op, fields) => ask(op, fields).catch(() => null);

/** Do one thing at a time, and say why if it is refused. */
export async function act(/** @type {() => Promise<unknown>} */ work) {
	if (session.busy || !isConnected()) return;
	dismiss();
	change({ busy: true });
	try {
		await work();
	} catch (error) {
		if (!isCut(error)) notify(reason(error));
	} finally {
		change({ busy: false });
	}
}

/** Connect to this browser's wallet. Only a player who asks to `takeOver` pushes out another tab or browser. */
export async function connect({ takeOver = false } = {}) {
	hangUp();
	happen("dial");
	const fresh = new Socket();
	socket = fresh;
	try {
		await learnGames(fresh);
		happen("dial", "hello");
		const token = storedToken() || undefined;
		const reply = await hello(fresh, { token }, takeOver);
		if (!token) storeToken(reply.token);
		welcome(fresh, reply);
	} catch (error) {
		if (socket !== fresh) return;
		if (codeOf(error) === "in_use") return giveWay("in_use");
		// The token is all that a player has a hand in, so a bad request is a bad token.
		lose(codeOf(error).replace("bad_request", "unknown_token"));
	}
}

/** @typedef {Pick<Protocol.HelloRequest, "token" | "name" | "forget_name">} Greeting */

/**
 * Say hello again, with a name or as another wallet. If that is refused, all stays as it was.
 * @type {(fields: Greeting, how?: {takeOver?: boolean, accepted?: (token: string) => void}) => Promise<void>}
 */
export const switchTo = (fields, { takeOver = false, accepted } = {}) => {
	const fresh = new Socket();
	change({ busy: true });
	const attempt = learnGames(fresh)
		.then(() => hello(fresh, fields, takeOver))
		.finally(() => change({ busy: false }))
		.then((reply) => {
			accepted?.(reply.token);
			hangUp();
			happen("dial");
			welcome(fresh, reply);
		});
	switching = attempt.catch(() => fresh.close());
	return attempt;
};

/** @type {(fresh: Socket, fields: Greeting, takeOver: boolean) => Promise<Message>} */
const hello = (fresh, fields, takeOver) =>
	fresh.ask("hello", { ...fields, on_drop: "bank", replace: takeOver || connection }, HELLO_MS);

async function learnGames(/** @type {Socket} */ fresh) {
	const { games } = await fresh.ask("games", {}, DIAL_MS);
	session.games = new Map(games.map((game) => [game.name, game]));
	emit("games");
}

/** @type {(fresh: Socket, reply: Message) => void} */
const welcome = (fresh, reply) => {
	const { player, token, balance, commitment } = reply;
	const changed = session.player.id && session.player.id !== player.id;
	Object.assign(session, { player, token, balance, commitment });
	former?.close();
	[socket, former, connection, failures] = [fresh, fresh, reply.connection, 0];
	fresh.onmessage = (message) => {
		session.balance = message.balance ?? session.balance;
		session.commitment = message.commitment ?? session.commitment;
		if (message.event) emit(message.event, message);
	};
	fresh.onpace = pace;
	// Our own second hello closes the socket before it, and that is no news.
	fresh.onclose = (code) =>
		switching.then(() => socket === fresh && (code === REPLACED ? giveWay("") : lose(CLOSE_CODES[code] ?? "lost")));
	dismiss();
	if (changed) emit("wallet");
	happen("welcome");
};

function pace(/** @type {boolean} */ late) {
	if (late === (session.state === "slow")) return;
	clearTimeout(timer);
	// Giving up on a line ends its round, so with coins at stake that is for the player to do.
	if (late) timer = setTimeout(() => session.atStake || lose("lost"), GIVE_UP_MS);
	happen(late ? "late" : "answer");
}

function hangUp() {
	clearTimeout(timer);
	if (socket === former) socket?.abandon();
	else socket?.close();
	socket = undefined;
}

function giveWay(/** @type {string} */ why) {
	hangUp();
	happen("yield", why);
}

function lose(/** @type {string} */ why) {
	hangUp();
	happen("lose", why);
	timer = setTimeout(retry, Math.min(15, 2 ** failures++) * (750 + 500 * Math.random()));
}

/** A tab that nobody is looking at waits: its player may have gone on in another browser. */
function retry() {
	if (session.state === "offline" && !FINAL.includes(session.why) && !document.hidden) connect();
}

// After a reload, the server may not have heard yet that the page before has gone.
addEventListener("pagehide", () => connection && session.state !== "replaced" && save("left", connection));
addEventListener("online", retry);
document.addEventListener("visibilitychange", retry);
