// The token is a wallet's only key, so one that is replaced is set aside, never overwritten.
import { load, save } from "../lib/storage.js";

const KEPT = 20;

export const storedToken = () => load("token", "");

/** Newest first. `about` is what was last known of the wallet. */
export const formerTokens = () => load("former", /** @type {{token: string, about: string}[]} */ ([]));

/** @type {(token: string, aboutOld?: string) => void} */
export const storeToken = (token, aboutOld = "") => {
	const old = storedToken();
	if (old && old !== token) {
		const others = formerTokens().filter((former) => former.token !== token && former.token !== old);
		save("former", [{ token: old, about: aboutOld }, ...others].slice(0, KEPT));
		save("review", null);
	}
	save("token", token);
};
