// The screen of any game that has none of its own. All that it knows of the game is on the wire.
import { prizeTable } from "../../lib/charts.js";
import { art, el, mount, tag, update } from "../../lib/dom.js";
import { cents, chanceOf, nameOf } from "../../lib/format.js";
import { same } from "../../lib/lists.js";
import { assetsOf } from "../../lib/page.js";
import { TUNES } from "../../lib/sound.js";
import { sceneAssets } from "../../scene/assets.js";
import { drawScene } from "../../scene/parts.js";
import { drawOffers, offers } from "./offers.js";

/** The steps of one move share this time, and each has a least and a most. */
const [LEAD_UP_MS, LEAST_MS, MOST_MS] = [2000, 110, 340];

const parts = el("div", { role: "group", "aria-label": "The round" });
const words = el("div.scene.lines.words", { role: "group", "aria-label": "The rules", tabindex: 0 });
const display = tag("div.display");
const field = tag("div.general", display, offers);
const aside = tag("div");

const paragraphs = (/** @type {string} */ about) =>
	(about.trim() || "This game’s author gave it no rules to read.")
		.split(/\n\s*\n/)
		// A docstring's lines are wrapped to suit its file, but for those of a list.
		.map((text) => el("p.own-words", { dir: "auto" }, text.replace(/\n(?!\s*([-*•]|\d+\.) )\s*/g, " ")));

/** The scenes before the present one, without those that would show nothing new. */
const leadUp = (/** @type {Partial<Round>} */ { lead_up = [], scene }) =>
	lead_up.filter((one, index) => one.length && !same(one, lead_up[index + 1] ?? scene));

/** @type {(view: View) => Scene} */
const sceneOf = ({ round, frame, preview = [] }) => (round?.id ? (leadUp(round)[frame] ?? round.scene ?? []) : preview);

/** A move's chance of not losing and its prize, unless they say nothing. */
const notesOf = (/** @type {Odds | undefined} */ row) =>
	row && (row.chance < 1 || row.quote) ? [chanceOf(row), ...(row.quote ? [cents(row.quote)] : [])] : [];

/** @type {GameScreen} */
export default {
	assets: [...sceneAssets, ...assetsOf(import.meta.url)],
	fromScenes: true,
	goal: ({ about }) =>
		/^.{10,110}?[.!?](?=\s|$)/.exec(about.replace(/\s+/g, " ").trim())?.[0] ?? "Read the rules, and press Start.",
	terms: ({ moves, max_staked = 1 }) => ({
		...(moves.length > 0 && {
			"On a move": "Its chance of not losing, and the mean prize if it doesn’t. With ≈, they come from a sample.",
		}),
		...(max_staked > 1 && { Staked: "Your stake, and what your moves have cost." }),
	}),
	rules: ({ about, settings, source }) => [
		...paragraphs(about),
		Object.keys(settings).length > 0 &&
			tag(
				"p.soft",
				Object.entries(settings)
					.map(([name, value]) => `${nameOf(name)}: ${JSON.stringify(value).replaceAll('"', "")}`)
					.join(" · "),
			),
		source && tag("p", tag("small", "The SHA-256 of the game’s file"), tag("code", source)),
	],
	brief: true,
	frames(round) {
		const { length } = leadUp(round);
		return Array(length).fill({ ms: Math.min(MOST_MS, Math.max(LEAST_MS, LEAD_UP_MS / length)), paid: 0 });
	},

	draw(view) {
		const { game, round, odds, move, waiting, guide } = view;
		const scene = sceneOf(view);
		const tiles = scene
			.flatMap((part) => (part.kind === "grid" ? part.tiles : []))
			.filter((tile) => tile.move !== undefined);
		const notes = (/** @type {number | undefined} */ number) => notesOf(odds.find(({ cell }) => cell === number));
		// Numbers to pick from are easier to read without the same odds on each.
		const alike = tiles.length > 1 && tiles.every(({ text, move }) => text && same(notes(move), notes(tiles[0].move)));
		drawScene(parts, scene, (number, isStill) => ({
			notes: alike ? [] : notes(number),
			run: move && (() => move(number, isStill)),
			waiting: waiting.includes(number),
		}));
		const gone = round?.moves && !round.shown;
		const told = gone
			? [tag("p.soft", "This round’s game has changed or gone, or had a mistake, so its play can’t be shown.")]
			: paragraphs(game.about ?? "");
		update(words, [gone, game.about], art("fork"), ...told);
		mount(display, scene.length ? parts : words);
		drawOffers(view, scene, notes);
		const playing = view.frame < leadUp(round ?? {}).length;
		const paid = playing ? undefined : round?.payout;
		const listed = guide.prizes_policy || !guide.prizes.length ? [] : [prizeTable(guide.prizes, paid)];
		update(aside, [guide.prizes, paid], ...listed);
		const each = alike && notes(tiles[0].move).join(" for ");
		return {
			field,
			aside: listed.length ? aside : undefined,
			prompt: `${round?.can_bank ? "Choose a move, or bank." : "Choose a move."}${each ? ` Each has ${each}.` : ""}`,
			tune: playing ? TUNES.tick : undefined,
		};
	},

	way: ({ policy }) => ({
		steps: policy.startsWith("first:")
			? "Make the first move on offer, if any, until you are there, and bank"
			: "Play in the best way, which “sapper odds --strategy” works out",
	}),
};
