// Names that players chose, shown so that none passes for another, or for nobody.
import { tag } from "./dom.js";

const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{Cc}\u2800]/gu;

/** What is left of a name to the eye. Names that look alike have the same. */
export const likeness = (/** @type {string} */ name) =>
	name.normalize("NFKC").replace(UNSEEN, "").replace(/\s+/g, " ").trim().toLowerCase();

export const isVisible = (/** @type {string} */ name) => /[\p{L}\p{N}\p{P}\p{S}]/u.test(likeness(name));

/** Kept apart from the text around it, whatever its script. @type {(name: string | null | undefined, otherwise?: string) => HTMLElement} */
export const named = (name, otherwise = "Unnamed") => tag("bdi", name && isVisible(name) ? name : otherwise);

/**
 * A player. Anyone can take any name, so the start of their id follows it, and “you” is a badge that no name can copy.
 * @type {(player: Partial<Player>, you?: string) => HTMLElement}
 */
export const who = ({ id, name }, you) =>
	tag(
		"span.who",
		named(name, "Guest"),
		id && " ",
		id && (id === you ? tag("b.you", "you") : tag("i", `#${id.slice(0, 4)}`)),
	);
