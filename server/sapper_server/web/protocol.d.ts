// The shapes of docs/protocol.md, as far as the page reads them.
type Options = Record<string, number>;
type Settings = Record<string, unknown>;
type Status = "open" | "banked" | "lost" | "forfeited" | "voided" | "withdrawn";
type Proof = { server_seed: string; client_seed: string; nonce: number; commitment: string };
type Odds = { cell: number | null; chance: number; quote: number };
type Step = { step: number; quote: number; multiplier: number; chance: number; compound: number; rtp: number };
type Way = { chance: number; options: Options; policy: string };
type Ladder = { targets: number[]; rain: { bound: number; tiers: number[]; tier_bounds: number[] } };

interface Paytable {
	symbols: { name: string; weights: number[]; pays: number[] }[];
	lines: number[][];
	ladders: { base: number[]; free: number[] };
	bags_needed: number;
	free_sequences: number;
	ceiling: number;
}

interface Game {
	name: string;
	options: Record<string, { values: number[]; default: number }>;
	stake: { min: number; max: number; step: number };
	settings: Settings;
	tables: boolean;
	ladder?: Ladder;
	paytable?: Paytable;
	estimate?: { rtp: number; uncertainty: number; rounds: number };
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

type Cells = { revealed?: number[]; eligible?: number[]; mines?: number[]; hit?: number };

/** `quote` is there while it is open, and `payout` once it has ended. */
interface Round extends Cells {
	id: string;
	game: string;
	options: Options;
	stake: number;
	status: Status;
	quote: number;
	payout: number;
	can_bank?: boolean;
	support?: number;
	step?: number;
	rain?: number;
	stages?: Stage[];
	settings?: Settings;
	proof?: Proof;
	ended_at?: number;
	outlook?: { mean: number; variance: number; chances: number[] };
}

type Player = { id: string; name: string | null };
type Seat = Player & Pick<Round, "stake" | "quote" | "payout"> & { status: Status | "waiting"; decided?: boolean };
type Listing = { name: string; game: string; options: Options; players: number; capacity: number; watchers: number };

interface Table extends Cells, Pick<Listing, "name" | "game" | "options"> {
	phase: "staking" | "picking" | "deciding";
	commitment: string;
	client_seed?: string | null;
	seats: Seat[];
	picker: string | null;
	seconds_left: number | null;
	last: (Cells & { seats: Seat[]; proof: Proof }) | null;
}

/** Any reply or event. Each has only some of these. */
interface Message {
	player: Player;
	token: string;
	balance: number;
	commitment?: string;
	games: Game[];
	round: Round;
	rounds: Round[];
	odds: Odds[];
	progression: Step[];
	target: Way | null;
	table: Table;
	tables: Listing[];
	leaders: (Player & { profit: number; rounds: number })[];
}
