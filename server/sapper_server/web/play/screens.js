// A game's script, style and artwork load only when it is opened. page.d.ts has the interface.
import { loadAssets } from "../lib/page.js";

const scriptOf = (/** @type {string} */ name) =>
	new URL(`../games/${encodeURIComponent(name)}/screen.js`, import.meta.url).href;

/** A screen that exists but fails to load is an error: the general one can't stand in for every game. */
async function ownScreen(/** @type {string} */ name) {
	return import(scriptOf(name)).catch(async (error) => {
		if ((await fetch(scriptOf(name))).status !== 404) throw error;
	});
}

/** @type {Map<string, GameScreen>} */
const known = new Map();

/**
 * The screen of a game. One with a `source` is somebody's own, whatever its name, and gets the general screen.
 * So does a round whose game is not known.
 * @type {(name?: string, source?: string) => Promise<GameScreen>}
 */
export const screenOf = async (name, source) => {
	const key = (!source && name) || "";
	/** @type {GameScreen} */
	const screen = known.get(key) ?? ((key && (await ownScreen(key))) || (await import(scriptOf("general")))).default;
	await loadAssets(...screen.assets);
	known.set(key, screen);
	return screen;
};
