// The token is a wallet's only key, so one that is replaced is set aside, never overwritten.
// Safari erases what scripts have stored after a week without a visit, so the keys are also kept in a cookie.
import { load, save } from "../lib/storage.js";

const KEPT = 20;
const COOKIE = "wallet/keys";
const COOKIE_BYTES = 2800;

/** `about` is what was last known of the wallet. @typedef {{token: string, about: string}} Key */

export const storedToken = () => load("token", "");

/** Newest first. */
export const formerTokens = () => load("former", /** @type {Key[]} */ ([]));

export const describeWallet = (/** @type {string} */ about) => save("about", about);

const allKeys = () => [{ token: storedToken(), about: load("about", "") }, ...formerTokens()];

export const isKept = (/** @type {string} */ token) => allKeys().some((key) => key.token === token);

function storeKeys(/** @type {Key[]} */ [current, ...former]) {
	save("former", former.slice(0, KEPT));
	save("about", current.about);
	save("token", current.token);
}

export function storeToken(/** @type {string} */ token) {
	if (token === storedToken()) return;
	const keys = allKeys().filter((key) => key.token);
	if (storedToken()) save("review", null);
	storeKeys([
		keys.find((key) => key.token === token) ?? { token, about: "" },
		...keys.filter((key) => key.token !== token),
	]);
}

/** This also renews the cookie's life. */
export function backUpKeys() {
	const keys = allKeys();
	while (new Blob([JSON.stringify(keys)]).size > COOKIE_BYTES) keys.pop();
	if (keys[0]?.token) fetch(COOKIE, { method: "PUT", body: JSON.stringify(keys) }).catch(() => {});
}

/** It waits for the server's answer, since a new wallet's key would take the place of the one in the cookie. */
export async function recoverKeys() {
	while (!storedToken()) {
		const response = await fetch(COOKIE).catch(() => null);
		const text =
			response && response.status < 500 && response.status !== 429 && (await response.text().catch(() => null));
		if (typeof text === "string") return text.startsWith('[{"token":') ? storeKeys(JSON.parse(text)) : undefined;
		await new Promise((resolve) => setTimeout(resolve, 2000));
	}
}
