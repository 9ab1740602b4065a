// A game's own words and values. They are only ever text, and their direction stays inside their box.
import { el, tag } from "../../lib/dom.js";
import { spaced, title } from "../../lib/format.js";

/** Any JSON value. A list of lists, such as a board, has a line for each. @type {(value: unknown, nested?: boolean) => string} */
const asText = (value, nested = false) => {
	if (typeof value === "boolean") return value ? "yes" : "no";
	if (typeof value !== "object" || value === null) return `${value ?? ""}` || "–";
	if (!nested && Array.isArray(value) && value.length && value.every(Array.isArray))
		return value.map((row) => asText(row)).join("\n");
	const items = Object.entries(value).map(
		([key, item]) => `${Array.isArray(value) ? "" : `${key}: `}${asText(item, true)}`,
	);
	return nested ? `(${items.join(", ")})` : items.join(", ") || "–";
};

/** The entries of a `<dl>`. A long value is set smaller. */
export const entries = (/** @type {Record<string, unknown>} */ values) =>
	Object.entries(values).map(([name, value]) => {
		const text = asText(value);
		return tag(
			text.length > 12 ? "div.long" : "div",
			el("dt", { dir: "auto" }, title(spaced(name))),
			el("dd", { dir: "auto" }, text),
		);
	});

export const paragraphs = (/** @type {string} */ about) =>
	(about.trim() || "This game’s author gave it no rules to read.")
		.split(/\n\s*\n/)
		// A docstring's lines are wrapped to suit its file, but for those of a list.
		.map((text) => el("p.own-words", { dir: "auto" }, text.replace(/\n(?!\s*([-*•]|\d+\.) )\s*/g, " ")));
