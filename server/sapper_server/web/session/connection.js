// The page's one client, and the session that follows it.
import { Client, isCut } from "../client/sapper.js";
import { dismiss, notify } from "../lib/notices.js";
import { load, save, thisTab } from "../lib/storage.js";
import { reason } from "./refusals.js";
import { change, emit, isConnected, session } from "./state.js";
import { isKept, storedToken, storeToken } from "./tokens.js";
import { unfinished } from "./unfinished.js";

const ADDRESS = new URL("ws", location.href).href.replace("http", "ws");

/** @typedef {Pick<import("../client/sapper.js").Settings, "token" | "name">} Greeting */

export let client = newClient({});

function newClient(/** @type {Greeting} */ greeting) {
	/** @type {Client} */
	const fresh = new Client(ADDRESS, {
		...greeting,
		replaces: thisTab.load("connection", undefined),
		secret: load("secret", undefined),
		// A tab that nobody is looking at waits: its player may have gone on in another browser.
		mayRetry: () => fresh === client && !document.hidden,
	});
	fresh.on("state", () => fresh === client && follow());
	fresh.on("foul", (foul) => emit("foul", foul));
	fresh.on("message", (message) => {
		emit("message", message);
		if (fresh !== client || !isConnected()) return;
		Object.assign(session, { balance: fresh.balance, commitment: fresh.commitment });
		if (message.error?.code === "busy" && fresh.staked && !fresh.staked.id)
			notify("The server is checking this game before its first round. One moment…");
		if (message.commitment) save("secret", fresh.secret);
		if (message.event) emit(message.event, message);
	});
	return fresh;
}

function follow() {
	const { state, why, games, player, token = "", balance, commitment } = client;
	const [was, known] = [isConnected(), session.player.id];
	Object.assign(session, { state, why });
	if (games.size && games !== session.games) {
		session.games = /** @type {Map<string, Game>} */ (games);
		emit("games");
	}
	if (was && !isConnected()) {
		Object.assign(session, { cutOff: session.cutOff || session.atStake, atStake: false });
		emit("offline");
	} else if (isConnected() && !was) {
		Object.assign(session, { player, token, balance, commitment });
		thisTab.save("connection", client.connection);
		save("secret", client.secret);
		if (!isKept(token)) storeToken(token);
		dismiss();
		if (known && known !== player.id) emit("wallet");
		emit("online");
	}
	change();
}

/** @type {(op: string, fields?: object) => Promise<Message>} */
export const ask = (op, fields) => /** @type {Promise<Message>} */ (client.ask(op, fields));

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

/** Connect to this tab's wallet. Only a player who asks to `takeOver` pushes out another tab or browser. */
export async function connect({ takeOver = false } = {}) {
	client.token ??= storedToken() || undefined;
	client.staked = unfinished(client.token) ?? undefined;
	// The banner tells of a failure.
	await client.connect({ takeOver }).catch(() => {});
}

/**
 * Say hello again, with a name or as another wallet. If that is refused, all stays as it was.
 * @type {(greeting: Greeting, how?: {takeOver?: boolean, accepted?: (token: string) => void}) => Promise<void>}
 */
export const switchTo = async (greeting, { takeOver = false, accepted } = {}) => {
	const fresh = newClient(greeting);
	change({ busy: true });
	try {
		await fresh.connect({ takeOver });
		accepted?.(fresh.token ?? "");
		client.close();
		client = fresh;
		follow();
	} catch (error) {
		fresh.close();
		throw error;
	} finally {
		change({ busy: false });
	}
};

const wake = () => session.state === "offline" && client.reconnect();
document.addEventListener("visibilitychange", wake);
document.addEventListener("resume", wake);
// On another network the old line is dead, and nothing may ever say so.
addEventListener("online", () => session.games.size && client.reconnect());
