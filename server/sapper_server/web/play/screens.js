// A game's script, style and artwork load only when it is opened. page.d.ts has the interface.
import { loadArt, loadStyle } from "../lib/page.js";

/** @returns {Promise<GameScreen>} */
export async function screenOf(/** @type {string} */ game) {
	return dressed((await import(`../games/${encodeURIComponent(game)}/screen.js`)).default);
}

export async function dressed(/** @type {GameScreen} */ screen) {
	await Promise.all([loadStyle(new URL("style.css", screen.assets)), loadArt(new URL("art.svg", screen.assets))]);
	return screen;
}
