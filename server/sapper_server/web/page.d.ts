// The page's own types. First come those of protocol.d.ts as the page reads them, with the games' own fields.
type Options = Protocol.Round["options"];
type Settings = Protocol.GameInfo["settings"];
type Status = Protocol.Round["status"];
type Proof = Protocol.Proof;
type Odds = Protocol.Odds;
type Way = Protocol.Way;
type Guide = Pick<Protocol.GuideReply, "progression" | "prizes" | "prizes_policy">;
type Scene = Protocol.PreviewReply["scene"];
type Player = Protocol.Player;
type Listing = Protocol.TableInfo;
type Table = Protocol.Table;
type Seat = Protocol.Seat;
type Ladder = { targets: number[]; rain: { bound: number; tiers: number[]; tier_bounds: number[] } };

interface Paytable {
	symbols: { name: string; weights: number[]; pays: number[] }[];
	lines: number[][];
	ladders: { base: number[]; free: number[] };
	bags_needed: number;
	free_sequences: number;
	max_stages: number;
	ceiling: number;
}

interface Stage {
	sequence: number;
	board: number[];
	wins: { line: number; symbol: number; length: number; pay: number }[];
	removed: number[];
	multiplier: number;
	payout: number;
	awarded: number;
}

interface Game extends Omit<Protocol.GameInfo, "ladder" | "paytable" | "estimate"> {
	ladder?: Ladder;
	paytable?: Paytable;
	estimate?: { rtp: number; uncertainty: number; rounds: number };
}

/** Open or ended. `quote` is there while it is open, and `payout` once it has ended. */
type Round = Omit<Protocol.OpenRound, "status" | "can_bank" | "payout" | "stages"> &
	Pick<Protocol.EndedRound, "can_bank" | "payout"> & { status: Status; stages?: Stage[] };
/** A round for the review page, with its game as it was. That is null for a bare record. */
type Kept = Round & { offer?: Game | null };

/** Any reply or event. Each has only some of these. */
type Message = Omit<Protocol.HelloReply, "commitment" | "round" | "table"> &
	Pick<Protocol.RoundReply, "commitment"> &
	Omit<Protocol.TableReply, "round"> &
	Protocol.OddsReply &
	Protocol.GuideReply &
	Protocol.PreviewReply &
	Protocol.TablesReply &
	Pick<Protocol.HistoryReply, "dropped"> &
	Pick<Protocol.TableClosedEvent, "reason"> &
	Protocol.LeaderboardReply & { round: Round; rounds: Round[]; message: string; staked: { commitment: string } };

type Child = Node | string | false | null | undefined;

/** All that the page knows of a game: the default export of `games/NAME/screen.js`. */
interface GameScreen {
	/** Its styles and artwork. */
	assets: URL[];
	/** It draws the game's own scenes, and knows nothing else of it. */
	fromScenes?: boolean;
	/** What to do, in a sentence that fits two lines of a phone. */
	goal(game: Game): string;
	/** The words and figures on its screen, each with its meaning. */
	terms(game: Game): Record<string, string>;
	/** On the button that stakes, in place of "Start". */
	verb?: string;
	/** What loses a round: "A mine". */
	loss?: string;
	rules(game: Game): Child[];
	/** Its return, under a label that says how sure that is. */
	rtp?(game: Game): [label: string, share: number];
	/** Called on every change, so it should keep its elements. */
	draw(view: View): Drawing;
	/** The game's rules, for Verify and the review page. Without them, only its draws can be checked. */
	replay?: Rules;
	/** The frames in which to play out what chance did on the way to this state. */
	frames?(round: Partial<Round>): Frame[];
	/** Its frames pass too quickly to need a Skip button, and pay only at their end. */
	brief?: boolean;
	/** What it adds to the Odds tab. */
	odds?(game: Game, stake: number, options: Options): Child[];
	/** How to play the likeliest way to a target. Only with this does the Odds tab ask the server for its `guide`. */
	way?(way: Way): { steps: string; picture?: Element };
	/** The label of an option's value, or false if that doesn't go with the options before it. */
	label?(option: string, value: number, earlier: Options): string | false;
	/** With these, a stake is typed as a number of coins of one value. */
	coinValues?: number[];
}

/** What there is to draw. */
interface View {
	game: Game;
	options: Options;
	stake: number;
	/** The round in play, or the last one. At a table it is the shared one, whose amounts are another seat's. */
	round?: Partial<Round>;
	/** That round, one move ago. */
	before?: Partial<Round>;
	/** The next moves of an open round. */
	odds: Odds[];
	/** The game's prizes, once the server has worked them out. */
	guide: Guide;
	/** The game's scene before a round. */
	preview?: Scene;
	/** Makes a move, while one can be made. A tile says whether it `isStill` that move, and so may be tapped ahead. */
	move?: (move: number, isStill?: () => boolean) => void;
	/** Sets the options of the next round. It is missing while they are locked. */
	choose?: (options: Options) => void;
	/** The moves that were tapped and have no answer yet. */
	waiting: unknown[];
	/** The place in `frames`. Past the last one comes the result. */
	frame: number;
}

/** A screen's part of the page. The page adds the stake, the quote, Start, Bank and how a round ended. */
interface Drawing {
	field: Element;
	/** Goes under the stake. */
	aside?: Element;
	figures?: Record<string, Child>;
	/** The same buttons in every state, so that none moves under a finger. */
	buttons?: Action[];
	/** What keys do while the focus is on the field or the buttons under it. */
	keys?: Record<string, (() => unknown) | false | undefined>;
	/** What has just happened, and what to do next. */
	news?: string;
	prompt?: string;
	/** Played and run once, when a move or a frame brings this drawing. */
	tune?: number[];
	animate?(): void;
}

/** A button under the game. With nothing to run, it is disabled. */
type Action = { label: string; note?: string; kind?: string; chosen?: boolean; run?: (() => unknown) | false };
/** How long a frame stays, and what has been paid by then. */
type Frame = { ms: number; paid: number };
type Tone = "" | "win" | "loss";

/** Where the address has led: a game, the lobby or a table. */
interface Place {
	close(): unknown;
	/** Show a round that was cut off. False if it doesn't belong here. */
	recall?(round: Round, frame: number): boolean;
}

type Words = () => number;
/** Null is for what was not checked. */
type Check = [passed: boolean | null, text: string];

/** Where a round stands. It has ended if no move is `eligible`, and it can be banked if it has a `prize`. */
type Position = { eligible?: number[]; prize?: number; shows: Partial<Round>; hidden?: Partial<Round> };
/** It yields each choice, is told the move, and returns the end. */
type Course = Generator<Position, Position, number>;
/** The default export of `games/NAME/rules.js`. `word` is missing where the seed is still secret. */
type Rules = (round: { game: Game; options: Options; stake: number; draw(n: number): number; word?: Words }) => Course;

/** What this browser saw of a round before it ended. A watcher has no `seed`. */
interface Witness {
	commitment: string;
	seed: string;
	id?: string;
	/** What was wrong with an answer, as it came. */
	foul?: string;
	/** Of a solo round: the digest of its terms, and the moves that were seen made. */
	terms?: string;
	made?: number[];
	shared?: boolean;
	seated?: string[];
	/** A table, as it stood before the first move. */
	board?: { seed: string; entrants: string[]; player: string };
}
