// Made by `python -m tools.protocol_types`, from the protocol's types. Don't edit it.
declare namespace Protocol {
	/** A place in a grid. */
	interface Tile {
		text?: string;
		tone?: "bad" | "chosen" | "dim" | "good";
		move?: number;
	}
	/** A board, a set of reels or a layout to bet on. */
	interface Grid {
		kind: "grid";
		tiles: Array<Tile>;
		columns: number;
		label?: string;
	}
	/** A hand of cards. */
	interface Cards {
		kind: "cards";
		label: string;
		cards: Array<string | null>;
		tone?: "bad" | "chosen" | "dim" | "good";
	}
	/** A line, such as a total or why the round paid. */
	interface Text {
		kind: "text";
		text: string;
		tone?: "bad" | "chosen" | "dim" | "good";
	}
	/** The holder of a wallet. */
	interface Player {
		id: string;
		name: string | null;
	}
	/** Something that a player chooses as a round starts. */
	interface OptionInfo {
		values: Array<number>;
		default: number;
		labels?: Array<string>;
	}
	/** A stake is a multiple of `step`, from `min` to `max`. */
	interface StakeLimits {
		min: number;
		max: number;
		step: number;
	}
	/** A game on offer. */
	interface GameInfo {
		name: string;
		options: Record<string, OptionInfo>;
		stake: StakeLimits;
		settings: Record<string, unknown>;
		tables: boolean;
		about: string;
		moves: Array<string | number>;
		source?: string;
		max_win?: number;
		max_staked?: number;
		ladder?: Record<string, unknown>;
		paytable?: Record<string, unknown>;
		estimate?: Record<string, unknown>;
	}
	/** All that is needed to derive an ended round's draws. */
	interface Proof {
		server_seed: string;
		client_seed: string;
		nonce: number;
		commitment: string;
	}
	/** What the maths expected of the moves that were made in a round. */
	interface Outlook {
		mean: number;
		variance: number;
		chances: Array<number>;
	}
	/** A round of any game. */
	type Round = OpenRound | EndedRound;
	/** What a move on offer could do. */
	interface Odds {
		chance: number;
		quote?: number;
		cell: number | null;
		cost?: number;
		estimated?: boolean;
	}
	/** A named wallet on the leaderboard. */
	interface Leader {
		id: string;
		name: string;
		profit: number;
		rounds: number;
	}
	/** Your own row of the leaderboard. */
	interface RankedLeader {
		id: string;
		name: string;
		profit: number;
		rounds: number;
		rank: number;
	}
	/** Somebody's ended round. */
	interface FeedRound {
		name: string | null;
		game: string;
		options: Record<string, number>;
		stake: number;
		status: "banked" | "forfeited" | "lost" | "voided" | "withdrawn";
		payout: number;
		id: string | null;
		staked?: number;
	}
	/** What banking after so many moves would give. */
	interface Step {
		step: number;
		quote: number;
		multiplier: number;
		chance: number;
		compound: number;
		rtp: number;
	}
	/** The likeliest way to be paid so many stakes. */
	interface Way {
		multiplier: number;
		chance: number;
		options: Record<string, number>;
		policy: string;
	}
	/** Something that a round can pay. */
	interface Prize {
		payout: number;
		multiplier: number;
		chance: number;
	}
	/** A player at a table. An ended round stays on show until the next one begins. */
	interface Seat {
		id: string;
		quote?: number;
		payout?: number;
		late?: boolean;
		idle?: boolean;
		away?: boolean;
		status: "banked" | "forfeited" | "lost" | "open" | "voided" | "waiting" | "withdrawn";
		name: string | null;
		stake: number | null;
		decided?: boolean;
	}
	/** A table as everyone sees it. Its players share one round at a time, which is called a board. */
	interface Table {
		name: string;
		game: string;
		options: Record<string, number>;
		phase: "deciding" | "picking" | "staking";
		commitment: string;
		picker: string | null;
		revealed: Array<number>;
		eligible: Array<number>;
		seconds_left: number | null;
		client_seed: string | null;
		round: Round | null;
		seats: Array<Seat>;
		last: LastBoard | null;
		settings: Record<string, unknown>;
	}
	/** An open table, as the lobby lists it. */
	interface TableInfo {
		name: string;
		game: string;
		options: Record<string, number>;
		players: number;
		capacity: number;
		watchers: number;
	}
	/** A table's previous board. */
	interface LastBoard {
		revealed: Array<number>;
		seats: Array<Seat>;
		proof: Proof;
		round: Round;
		mines?: Array<number>;
		hit?: number;
	}
	/** Why a request was refused. */
	interface Error {
		code: "bad_frame" | "bad_request" | "unknown_op" | "unknown_game" | "unknown_token" | "in_use" | "blocked" | "hello_first" | "bad_stake" | "bad_option" | "insufficient_funds" | "busy" | "short_chain" | "round_open" | "no_round" | "bad_cell" | "cannot_bank" | "cannot_refill" | "stale_commitment" | "at_table" | "no_table" | "not_your_turn" | "table_full" | "game_error" | "too_large" | "rate_limited" | "store_full" | "unavailable";
		message: string;
		retry_after?: number;
	}
	/** The request was done. */
	interface Reply {
		id: number | string | null;
		ok: true;
	}
	/** The request changed nothing. After `hello`, `store_full` adds the `balance` and `commitment`. */
	interface Refusal {
		id: number | string | null;
		ok: false;
		receipt?: string;
		error: Error;
		balance?: number;
		commitment?: string;
	}
	/** The wallet, and the round that was waiting in it, if any. */
	interface HelloReply {
		protocol: number;
		player: Player;
		token: string;
		balance: number;
		commitment: string;
		connection: string;
		key: string;
		round?: Round;
		table?: Table;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** The games on offer. */
	interface GamesReply {
		games: Array<GameInfo>;
		version: string;
		opens_on: string;
		id: number | string | null;
		ok: true;
	}
	/** A solo round. */
	interface RoundReply {
		round: Round;
		balance: number;
		commitment?: string;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** Many solo rounds. With the request, it has all that is needed to replay each of them. */
	interface RepeatReply {
		payouts: Array<number>;
		server_seed: string | null;
		series: string;
		options: Record<string, number>;
		settings: Record<string, unknown>;
		balance: number;
		commitment: string;
		source?: string;
		staked?: number;
		round?: Round;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** The commitment to the chain's first server seed. */
	interface ChainReply {
		commitment: string;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** A row for each move on offer. */
	interface OddsReply {
		odds: Array<Odds>;
		id: number | string | null;
		ok: true;
	}
	/** The balance. */
	interface BalanceReply {
		balance: number;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** A page of history, which may be short to fit its frame. */
	interface HistoryReply {
		rounds: Array<PastRound>;
		dropped: number;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** Exact figures as floats, for display. What is out of reach or too large to solve is left empty. */
	interface GuideReply {
		progression: Array<Step>;
		target: Way | null;
		prizes: Array<Prize>;
		prizes_policy: string | null;
		id: number | string | null;
		ok: true;
	}
	/** A game before its first draw. */
	interface PreviewReply {
		scene: Array<Grid | Cards | Text>;
		id: number | string | null;
		ok: true;
	}
	/** The leaderboard. */
	interface LeaderboardReply {
		leaders: Array<Leader>;
		you?: RankedLeader;
		id: number | string | null;
		ok: true;
	}
	/** The open tables, fullest first. */
	interface TablesReply {
		tables: Array<TableInfo>;
		id: number | string | null;
		ok: true;
	}
	/** A table. */
	interface TableReply {
		table: Table;
		balance: number;
		round?: EndedRound;
		id: number | string | null;
		ok: true;
		receipt?: string;
	}
	/** The table has changed. A watcher that is behind with its reading misses changes. */
	interface TableEvent {
		event: "table";
		table: Table;
		receipt?: string;
	}
	/** Your round at a table has ended. This comes before the `table` event that shows it. */
	interface RoundEvent {
		event: "round";
		round: EndedRound;
		balance: number;
		receipt?: string;
	}
	/** You are no longer at the table: after a fault or a shutdown, or because your seat was `idle`. */
	interface TableClosedEvent {
		event: "table_closed";
		name: string;
		reason?: "idle";
	}
	/** Up to ten ended rounds, twice a second at most. */
	interface FeedEvent {
		event: "feed";
		rounds: Array<FeedRound>;
	}
	/** A round in play. */
	interface OpenRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
		status: "open";
		quote: number;
		can_bank: boolean;
		revealed?: Array<number>;
		eligible?: Array<number>;
		support?: number;
		step?: number;
		rain?: number;
		stages?: Array<Record<string, unknown>>;
		payout?: number;
		mines?: Array<number>;
		hit?: number;
		settings?: Record<string, unknown>;
		proof?: Proof;
		moves?: Array<number>;
		draws?: Array<number>;
		shown?: Record<string, unknown>;
		source?: string;
		totals?: Array<number>;
		names?: Array<string | number>;
		ended_at?: number;
		staked?: number;
		costs?: Array<number>;
		reason?: "left" | "dropped" | "not_resumed" | "expired" | "store_went_back" | "game_error" | "game_changed" | "operator" | "server_fault";
		scene?: Array<Grid | Cards | Text>;
		lead_up?: Array<Array<Grid | Cards | Text>>;
		outlook?: Outlook;
		published?: Record<string, unknown>;
	}
	/** A round that has ended. */
	interface EndedRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
		status: "banked" | "lost" | "forfeited" | "voided" | "withdrawn";
		quote?: number;
		can_bank?: boolean;
		revealed?: Array<number>;
		eligible?: Array<number>;
		support?: number;
		step?: number;
		rain?: number;
		stages?: Array<Record<string, unknown>>;
		payout: number;
		mines?: Array<number>;
		hit?: number;
		settings: Record<string, unknown>;
		proof?: Proof;
		moves?: Array<number>;
		draws?: Array<number>;
		shown?: Record<string, unknown>;
		source?: string;
		totals?: Array<number>;
		names?: Array<string | number>;
		ended_at?: number;
		staked?: number;
		costs?: Array<number>;
		reason?: "left" | "dropped" | "not_resumed" | "expired" | "store_went_back" | "game_error" | "game_changed" | "operator" | "server_fault";
		scene?: Array<Grid | Cards | Text>;
		lead_up?: Array<Array<Grid | Cards | Text>>;
		outlook?: Outlook;
		published?: Record<string, unknown>;
	}
	/** A round in `history`. */
	interface PastRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
		status: "banked" | "lost" | "forfeited" | "voided" | "withdrawn";
		quote?: number;
		can_bank?: boolean;
		revealed?: Array<number>;
		eligible?: Array<number>;
		support?: number;
		step?: number;
		rain?: number;
		stages?: Array<Record<string, unknown>>;
		payout: number;
		mines?: Array<number>;
		hit?: number;
		settings: Record<string, unknown>;
		proof?: Proof;
		moves?: Array<number>;
		draws?: Array<number>;
		shown?: Record<string, unknown>;
		source?: string;
		totals?: Array<number>;
		names?: Array<string | number>;
		ended_at: number;
		staked?: number;
		costs?: Array<number>;
		reason?: "left" | "dropped" | "not_resumed" | "expired" | "store_went_back" | "game_error" | "game_changed" | "operator" | "server_fault";
		scene?: Array<Grid | Cards | Text>;
		lead_up?: Array<Array<Grid | Cards | Text>>;
		outlook?: Outlook;
		published?: Record<string, unknown>;
	}
	/** Open a wallet, or come back to one. This comes first on a connection, and only once. */
	interface HelloRequest {
		op: "hello";
		token?: string | null;
		name?: string | null;
		forget_name?: boolean;
		on_drop?: "bank" | "forfeit" | "wait";
		replace?: boolean | string;
		resume?: boolean;
		receipts?: boolean;
		scenes?: boolean;
		id?: number | string | null;
	}
	/** List the games. Only this may come before `hello`. */
	interface GamesRequest {
		op: "games";
		id?: number | string | null;
	}
	/** Stake on a solo round. */
	interface StartRequest {
		op: "start";
		game: string;
		stake: number;
		options?: Record<string, number>;
		client_seed?: string;
		commitment?: string | null;
		moves?: Array<string | number>;
		id?: number | string | null;
	}
	/** Play the next links of the chain, all with the same stake, options, moves and client seed. It stops early when the balance can't pay the next stake, or at a round that stays open. */
	interface RepeatRequest {
		op: "repeat";
		game: string;
		stake: number;
		options?: Record<string, number>;
		client_seed?: string;
		commitment?: string | null;
		moves?: Array<string | number>;
		id?: number | string | null;
		rounds: number;
	}
	/** Fix the server seeds of the next rounds. The commitment to each is the seed of the one before. */
	interface ChainRequest {
		op: "chain";
		rounds: number;
		id?: number | string | null;
	}
	/** Make a move by its number. */
	interface RevealRequest {
		op: "reveal";
		cell?: number | null;
		id?: number | string | null;
	}
	/** Make a move. One that costs more than the balance is refused, and the round stays open. */
	interface MoveRequest {
		op: "move";
		move: string | number;
		id?: number | string | null;
	}
	/** End the round and take its quote. At a table, that happens once all have chosen. */
	interface BankRequest {
		op: "bank";
		id?: number | string | null;
	}
	/** Ask what each move on offer could do. */
	interface OddsRequest {
		op: "odds";
		id?: number | string | null;
	}
	/** Ask for the balance. */
	interface BalanceRequest {
		op: "balance";
		id?: number | string | null;
	}
	/** Top up a wallet that holds under 10 coins. */
	interface RefillRequest {
		op: "refill";
		id?: number | string | null;
	}
	/** List ended rounds, newest first. */
	interface HistoryRequest {
		op: "history";
		limit?: number;
		before?: string | null;
		outlook?: boolean;
		scenes?: boolean;
		id?: number | string | null;
	}
	/** Ask what a game can pay, how its prize grows, and for the likeliest way to a payout. */
	interface GuideRequest {
		op: "guide";
		game: string;
		stake: number;
		options?: Record<string, number>;
		target?: number | null;
		id?: number | string | null;
	}
	/** Ask what a game looks like before a round. */
	interface PreviewRequest {
		op: "preview";
		game: string;
		options?: Record<string, number>;
		id?: number | string | null;
	}
	/** Start or stop the `feed` events. */
	interface FeedRequest {
		op: "feed";
		on?: boolean;
		id?: number | string | null;
	}
	/** Rank the named wallets by their profit. */
	interface LeaderboardRequest {
		op: "leaderboard";
		period?: "all" | "day";
		limit?: number;
		id?: number | string | null;
	}
	/** List the open tables. */
	interface TablesRequest {
		op: "tables";
		id?: number | string | null;
	}
	/** Take a seat. `game` and `options` count only if the table is new. */
	interface SitRequest {
		op: "sit";
		table: string;
		game?: string;
		options?: Record<string, number>;
		id?: number | string | null;
	}
	/** Look on at a table. */
	interface WatchRequest {
		op: "watch";
		table: string;
		game?: string;
		options?: Record<string, number>;
		create?: boolean;
		id?: number | string | null;
	}
	/** Stake on the table's coming round. */
	interface EnterRequest {
		op: "enter";
		stake: number;
		client_seed?: string;
		commitment?: string | null;
		id?: number | string | null;
	}
	/** At a table, stay in the round instead of banking. From an `idle` seat, ask to be waited for again. */
	interface StayRequest {
		op: "stay";
		id?: number | string | null;
	}
	/** Leave the table. This banks your round where it can, or withdraws it if no draw has been shown. */
	interface StandRequest {
		op: "stand";
		id?: number | string | null;
	}
	/** Requests that run in order. A refusal doesn't stop the rest. */
	type Requests = Array<HelloRequest | GamesRequest | StartRequest | RepeatRequest | ChainRequest | RevealRequest | MoveRequest | BankRequest | OddsRequest | BalanceRequest | RefillRequest | HistoryRequest | GuideRequest | PreviewRequest | FeedRequest | LeaderboardRequest | TablesRequest | SitRequest | WatchRequest | EnterRequest | StayRequest | StandRequest>;
	/** One reply to each request of a batch. */
	type Replies = Array<HelloReply | GamesReply | RoundReply | RepeatReply | ChainReply | OddsReply | BalanceReply | HistoryReply | GuideReply | PreviewReply | Reply | LeaderboardReply | TablesReply | TableReply | Refusal>;
}
