// The page's own types. First come those of protocol.d.ts as the page reads them, with the games' own fields.
type Options = Protocol.Round["options"];
type Settings = Protocol.GameInfo["settings"];
type Status = Protocol.Round["status"];
type Proof = Protocol.Proof;
type Odds = Protocol.Odds;
type Step = Protocol.Step;
type Way = Protocol.Way;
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
	Pick<Protocol.EndedRound, "can_bank" | "payout"> &
	Partial<Pick<Protocol.PastRound, "ended_at" | "outlook" | "published">> & { status: Status; stages?: Stage[] };
/** A round for the review page, with its game as it was. That is null for a bare record. */
type Kept = Round & { offer?: Game | null };
type Cells = Pick<Round, "revealed" | "eligible" | "mines" | "hit">;

/** Any reply or event. Each has only some of these. */
type Message = Omit<Protocol.HelloReply, "commitment"> &
	Pick<Protocol.RoundReply, "commitment"> &
	Omit<Protocol.TableReply, "round"> &
	Protocol.OddsReply &
	Protocol.GuideReply &
	Protocol.TablesReply &
	Pick<Protocol.HistoryReply, "dropped"> &
	Pick<Protocol.TableClosedEvent, "reason"> &
	Protocol.LeaderboardReply & { games: Game[]; round: Round; rounds: Round[] };

type Child = Node | string | false | null | undefined;

/** All that the page knows of a game: the default export of `games/NAME/screen.js`. */
interface GameScreen {
	/** The folder that holds its `style.css` and `art.svg`. */
	assets: URL;
	/** What to do, in a sentence that fits two lines of a phone. */
	goal: string;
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
	draw(view: View): Scene;
	/** Draw an ended round again from its words, and say what that leaves unchecked. `game` is as it was then. */
	verify(round: Round, next: Words, game: Game): Check[];
	/** For the review page: an ended round as it stood before each of its moves. */
	retrace?(round: Round, game: Game): Partial<Round>[];
	/** For a game without choices, which is paid as it starts: the frames in which to play a round out. */
	frames?(round: Round): Frame[];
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
	/** The round in play, or the last one. At a table, it is only the board. */
	round?: Partial<Round>;
	/** That round, one move ago. */
	before?: Partial<Round>;
	/** The next moves of an open round. */
	odds: Odds[];
	/** The prize after each move of a plain round, once the server has worked it out. */
	steps: Step[];
	/** Makes a move. It is missing while none can be made. */
	move?: (move?: number) => void;
	/** Sets the options of the next round. It is missing while they are locked. */
	choose?: (options: Options) => void;
	/** The moves that were tapped and have no answer yet. */
	waiting: unknown[];
	/** The place in `frames`. Past the last one comes the result. */
	frame?: number;
}

/** A screen's part of the page. The page adds the stake, the quote, Start, Bank and how a round ended. */
interface Scene {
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
	/** Played and run once, when a move or a frame brings this scene. */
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

/** What this browser saw of a round before it ended. */
interface Witness {
	id: string;
	commitment: string;
	seed: string;
	shared: boolean;
	/** Of a solo round: the digest of its terms, the moves sent, and whether a draw changed after it was shown. */
	terms?: string;
	moves?: (number | undefined)[];
	redrawn?: boolean;
	seated?: string[];
	/** A table, as it stood before the first pick. */
	board?: { seed: string; entrants: string[]; player: string };
}
