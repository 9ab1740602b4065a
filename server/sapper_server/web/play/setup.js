// The stake and the options, and the one button that stakes.
import { $, choice, field, fill, set, tag } from "../lib/dom.js";
import { COIN, coins, count, parseAmount, plain } from "../lib/format.js";
import { load, save } from "../lib/storage.js";
import { peek } from "../session/connection.js";
import { reason } from "../session/refusals.js";
import { change, emit, isFree, on, session } from "../session/state.js";
import { optionFault, optionFields } from "./options.js";
import { drawButton } from "./stage.js";

/**
 * What the next round would be. It is empty until a game is opened, and `stake` is 0 while what is typed can't be staked.
 * At a table it is `shared`, and the options are the table's. `preview` is the game's scene before a round.
 */
export const setup =
	/** @type {{game: Game, screen: GameScreen, options: Options, stake: number, shared: boolean, preview?: Scene}} */ ({});

/** What the typed stake comes to, allowed or not. It is null if that is no number. @type {number | null} */
let wanted = null;

/** Scenes don't say whether a game will ever allow banking, so these are the ones that have been seen to. */
const banking = new Set();

export function noteBanking(/** @type {Protocol.Round | Round | null | undefined} */ round) {
	if (round?.can_bank) banking.add(round.game);
}

export const hasBank = () => setup.game.moves.length > 0 && (!setup.screen.fromScenes || banking.has(setup.game.name));

export function useOptions(/** @type {Options} */ asked) {
	setup.options = optionFields($("options"), setup, asked, useOptions);
	read();
	fetchPreview();
}

/** Show the stake and options of a round that was begun elsewhere. */
export function useTerms(/** @type {Round} */ { stake, options }) {
	if (stake !== setup.stake) [field("stake").value, field("coin").value] = [`${stake / COIN}`, `${COIN}`];
	useOptions(options);
}

async function fetchPreview() {
	const { game, screen, options } = setup;
	const reply = screen?.fromScenes && (await peek("preview", { game: game.name, options }));
	if (!reply || setup.game !== game || setup.options !== options) return;
	setup.preview = reply.scene;
	change();
}

/** @type {(game: Game, screen: GameScreen, fixed?: Options) => void} */
export const setUp = (game, screen, fixed) => {
	const { min, max, step } = game.stake;
	const usual = Math.min(max, Math.max(min, Math.ceil(COIN / step) * step));
	const saved = load(`setup.${game.name}`, { options: {}, typed: plain(usual), coin: COIN });
	const values = (!fixed && screen.coinValues) || [COIN];
	const inCoins = values.length > 1;
	Object.assign(setup, { game, screen, options: fixed, shared: !!fixed, preview: undefined });
	fill($("coin"), ...values.map((value) => choice(value, coins(value), value === saved.coin)));
	fill($("stake-label"), inCoins ? "Coins" : "Stake");
	$("coin-field").hidden = !inCoins;
	$("halve").hidden = $("double").hidden = inCoins;
	field("stake").value = fixed ? load("table-stake", "1") : saved.typed;
	fill(
		$("terms"),
		...Object.entries(screen.terms(game)).flatMap(([term, meaning]) => [tag("dt", term), tag("dd", meaning)]),
	);
	if (!fixed) return useOptions(saved.options);
	fill($("options"));
	read();
	fetchPreview();
};

function read() {
	const { min, max, step } = setup.game.stake;
	const [typed, coin] = [field("stake").value, +field("coin").value];
	const limits = `A stake is ${plain(min)} to ${plain(max)}, in steps of ${plain(step)}.`;
	const fits = (/** @type {number} */ micros) => micros >= min && micros <= max && micros % step === 0;
	const fault = optionFault($("options"));
	let note = limits;
	[wanted, setup.stake] = [null, 0];
	try {
		const number = parseAmount(typed, (number) => fits((number * coin) / COIN));
		wanted = (number * coin) / COIN;
		if (fits(wanted) && !fault) setup.stake = wanted;
		const product = `${plain(number)} × ${coins(coin)} makes ${wanted < 2 ** 53 ? coins(Math.round(wanted)) : `over ${count(1e9)}`}.`;
		if (!$("coin-field").hidden) note = setup.stake ? product : `${product} ${limits}`;
	} catch (error) {
		note = reason(error);
	}
	if (setup.stake && setup.shared) save("table-stake", typed);
	else if (setup.stake) save(`setup.${setup.game.name}`, { options: setup.options, typed, coin });
	fill(set($("stake-note"), { class: setup.stake ? "soft" : "soft bad" }), fault ?? note);
	set($("stake"), { "aria-invalid": !setup.stake && !fault });
	field("halve").disabled = field("double").disabled = wanted === null;
	emit("setup");
	change();
}

function scale(/** @type {number} */ factor) {
	const { min, max, step } = setup.game.stake;
	field("stake").value = `${Math.min(max, Math.max(min, Math.floor(((wanted ?? 0) * factor) / step) * step)) / COIN}`;
	read();
}

/** @type {(label: string, stake: (() => unknown) | false) => void} */
export const drawStakeButton = (label, stake) => {
	const short = isFree() && setup.stake > session.balance;
	const wrong = `Check the ${optionFault($("options")) ? "options" : "stake"}`;
	const note = !setup.stake ? wrong : short ? "Too few coins" : `for ${coins(setup.stake)}`;
	drawButton($("go"), { label, note, kind: "primary", run: isFree() && !!setup.stake && !short && stake });
};

// A run of quick clicks stakes only if it began on this button, and not on what was there before it.
// A double click stakes once, even on a round that is over at once.
let beganHere = false;
addEventListener(
	"click",
	(event) => {
		const here = $("go").contains(/** @type {Node} */ (event.target));
		if (event.detail <= 1) beganHere = here;
		if (here && (!beganHere || event.detail === 2)) event.stopPropagation();
	},
	true,
);
$("stake").oninput = $("coin").onchange = read;
$("setup").onkeydown = ({ key, repeat, target }) => {
	if (key === "Enter" && !repeat && target instanceof HTMLInputElement) $("go").click();
};
$("halve").onclick = () => scale(0.5);
$("double").onclick = () => scale(2);
on("online", fetchPreview);
on("change", () => {
	field("setup").disabled = session.atStake || session.busy || session.showing || session.cutOff;
});
