// What every page has: the theme, and styles and artwork that load when they are needed.
import { el } from "./dom.js";
import { load, save } from "./storage.js";

const root = document.documentElement;
root.dataset.theme = load("theme", "");

export function switchTheme() {
	const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
	root.dataset.theme = dark ? "light" : "dark";
	save("theme", root.dataset.theme);
}

// A second tab of the game would have to take the wallet from the first, so a page that the game opened goes back.
for (const link of document.querySelectorAll("[data-back]"))
	link.addEventListener("click", (event) => {
		if (!opener || opener.closed) return;
		event.preventDefault();
		opener.focus();
		close();
	});

/** @type {Set<string>} */
const loaded = new Set();

/** @type {(add: (href: string) => Promise<unknown>) => (file: string | URL) => Promise<void>} */
const once = (add) => async (file) => {
	if (!loaded.has(`${file}`)) await add(`${file}`);
	loaded.add(`${file}`);
};

const loadStyle = once(
	(href) => new Promise((load, error) => document.head.append(el("link", { rel: "stylesheet", href, load, error }))),
);

/** Inlined, because browsers differ on whether the policy lets `<use>` fetch a file. */
const loadArt = once(async (href) => {
	const response = await fetch(href);
	if (!response.ok) throw new Error(`${href} is missing`);
	document.body.append(new DOMParser().parseFromString(await response.text(), "image/svg+xml").documentElement);
});

/** Styles and artwork, each once. */
export const loadAssets = (/** @type {(string | URL)[]} */ ...files) =>
	Promise.all(files.map((file) => (`${file}`.endsWith(".css") ? loadStyle : loadArt)(file)));

/** The `style.css` and `art.svg` beside a script. */
export const assetsOf = (/** @type {string} */ script) => ["style.css", "art.svg"].map((file) => new URL(file, script));
