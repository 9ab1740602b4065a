// What every page has: the theme, the artwork and a notice.
import { $, button, fill, tag } from "./dom.js";
import { load, save } from "./storage.js";

const root = document.documentElement;
root.dataset.theme = load("theme", "");

export function switchTheme() {
	const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
	root.dataset.theme = dark ? "light" : "dark";
	save("theme", root.dataset.theme);
}

/** Inlined, because browsers differ on whether the policy lets `<use>` fetch a file. */
export async function loadArt() {
	const source = await (await fetch("art.svg")).text();
	document.body.append(new DOMParser().parseFromString(source, "image/svg+xml").documentElement);
}

export const dismiss = () => fill($("notice"));

/** @type {(text: string, ways?: Record<string, () => unknown>) => void} */
export const notify = (text, ways = { OK: dismiss }) =>
	fill($("notice"), tag("div.notice", tag("p", text), ...Object.entries(ways).map((way) => button(...way))));
