// Two places for words: a banner for a state that lasts, and a notice for news. Neither can remove the other.
import { $, button, fill, tag, update } from "./dom.js";

const NOTICE_MS = 6000;
let leaving = 0;

/** @typedef {Record<string, () => unknown>} Ways Buttons, by label. */

/** @type {(text: string, ways: Ways) => HTMLElement} */
const box = (text, ways) =>
	tag("div.notice", tag("p", text), ...Object.entries(ways).map(([label, run]) => button(label, () => run())));

/** No text takes it away. @type {(text: string, ways?: Ways) => void} */
export const banner = (text, ways = {}) => update($("banner"), [text, Object.keys(ways)], text && box(text, ways));

export const dismiss = () => fill($("notice"));

/** It leaves by itself, unless it has buttons. @type {(text: string, ways?: Ways) => void} */
export const notify = (text, ways) => {
	clearTimeout(leaving);
	fill($("notice"), box(text, ways ?? {}));
	if (!ways) leaving = setTimeout(dismiss, NOTICE_MS);
};
