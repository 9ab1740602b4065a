// Made by `python -m tools.protocol_types`, from the protocol's types. Don't edit it.
declare namespace Protocol {
	/** A wallet's public id, and its name if it has one. */
	interface Player {
		id: string;
		name: string | null;
	}
	/** The values that an option takes. `labels` names them, in order. */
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
	/** A game on offer. `about` has its rules, and `settings` whatever fixes its maths. `tables` says whether it can be played at a table. `source` is the SHA-256 of its file, if it is the operator's own. */
	interface GameInfo {
		name: string;
		stake: StakeLimits;
		settings: Record<string, unknown>;
		source?: string;
		options: Record<string, OptionInfo>;
		tables: boolean;
		about: string;
		moves: Array<string | number>;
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
	/** A round of any game. */
	type Round = OpenRound | EndedRound;
	/** The chance that move number `cell` doesn't lose before the next choice, and the quote after it. */
	interface Odds {
		chance: number;
		quote: number;
		cell: number | null;
		estimated?: boolean;
	}
	/** A player at a table. `status` is `waiting`, or that of the seat's round. An open round adds its `quote`, and whether the player has `decided` to bank or stay. An ended one adds its `payout`. A seat is `late` if a deadline ended its round, or began one without it. It is `idle` once it has let two rounds pass: it isn't waited for, and gives way when the table is full. */
	interface Seat {
		id: string;
		quote?: number;
		payout?: number;
		late?: boolean;
		idle?: boolean;
		status: "banked" | "forfeited" | "lost" | "open" | "voided" | "waiting" | "withdrawn";
		name: string | null;
		stake: number | null;
		decided?: boolean;
	}
	/** A table as everyone sees it. `picker` is the id of the player whose turn it is, and `last` the previous board. `client_seed` is this board's, from the moment that picking begins. */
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
	/** A named wallet's payouts less its stakes. */
	interface Leader {
		id: string;
		name: string;
		profit: number;
		rounds: number;
	}
	/** A leader, whose `rank` counts from 1. */
	interface RankedLeader {
		id: string;
		name: string;
		profit: number;
		rounds: number;
		rank: number;
	}
	/** Somebody's ended round. `id` is the player's, if they have a name. */
	interface FeedRound {
		name: string | null;
		game: string;
		options: Record<string, number>;
		stake: number;
		status: "banked" | "forfeited" | "lost" | "voided" | "withdrawn";
		payout: number;
		id: string | null;
	}
	/** Banking after so many moves: the `chance` of the last, the `compound` chance of all, and the return. */
	interface Step {
		step: number;
		quote: number;
		multiplier: number;
		chance: number;
		compound: number;
		rtp: number;
	}
	/** The likeliest way to be paid `multiplier` stakes. */
	interface Way {
		multiplier: number;
		chance: number;
		options: Record<string, number>;
		policy: string;
	}
	/** A round in play. `quote` is what banking pays. */
	interface OpenRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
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
		status: "open";
		quote: number;
		can_bank: boolean;
	}
	/** A round that has ended. At a table it has no `proof` or `mines` while others play on. */
	interface EndedRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
		quote?: number;
		can_bank?: boolean;
		revealed?: Array<number>;
		eligible?: Array<number>;
		support?: number;
		step?: number;
		rain?: number;
		stages?: Array<Record<string, unknown>>;
		mines?: Array<number>;
		hit?: number;
		proof?: Proof;
		moves?: Array<number>;
		draws?: Array<number>;
		shown?: Record<string, unknown>;
		source?: string;
		totals?: Array<number>;
		names?: Array<string | number>;
		ended_at?: number;
		status: "banked" | "forfeited" | "lost" | "voided" | "withdrawn";
		payout: number;
		settings: Record<string, unknown>;
	}
	/** What the maths expected of a round's moves: the payout's mean and variance, in stakes. */
	interface Outlook {
		mean: number;
		variance: number;
		chances: Array<number>;
	}
	/** A round in `history`. `ended_at` is in Unix milliseconds. If its game is no longer offered with the same settings, `published` has the fields of its own that the game then had in `games`. */
	interface PastRound {
		id: string;
		game: string;
		options: Record<string, number>;
		stake: number;
		quote?: number;
		can_bank?: boolean;
		revealed?: Array<number>;
		eligible?: Array<number>;
		support?: number;
		step?: number;
		rain?: number;
		stages?: Array<Record<string, unknown>>;
		mines?: Array<number>;
		hit?: number;
		proof?: Proof;
		moves?: Array<number>;
		draws?: Array<number>;
		shown?: Record<string, unknown>;
		source?: string;
		totals?: Array<number>;
		names?: Array<string | number>;
		ended_at: number;
		status: "banked" | "forfeited" | "lost" | "voided" | "withdrawn";
		payout: number;
		settings: Record<string, unknown>;
		outlook?: Outlook;
		published?: Record<string, unknown>;
	}
	/** A table's previous board, with the seats that played it. `hit` is the mine that was revealed. */
	interface LastBoard {
		revealed: Array<number>;
		mines: Array<number>;
		seats: Array<Seat>;
		proof: Proof;
		hit?: number;
	}
	/** Act on the code, and show the message. `retry_after` is in seconds. */
	interface Error {
		code: "bad_frame" | "bad_request" | "unknown_op" | "unknown_game" | "unknown_token" | "in_use" | "blocked" | "hello_first" | "bad_stake" | "bad_option" | "insufficient_funds" | "round_open" | "no_round" | "bad_cell" | "cannot_bank" | "cannot_refill" | "stale_commitment" | "at_table" | "no_table" | "not_your_turn" | "table_full" | "game_error" | "too_large" | "rate_limited" | "store_full" | "unavailable";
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
		error: Error;
		balance?: number;
		commitment?: string;
	}
	/** The wallet. `token` is its only key, and `commitment` is to the next round's server seed. `connection` names this connection, for the `replace` of a later `hello`. */
	interface HelloReply {
		protocol: number;
		player: Player;
		token: string;
		balance: number;
		commitment: string;
		connection: string;
		id: number | string | null;
		ok: true;
	}
	/** The games on offer, and the server's `version`. */
	interface GamesReply {
		games: Array<GameInfo>;
		version: string;
		id: number | string | null;
		ok: true;
	}
	/** A solo round. Once it has ended, `commitment` is to the next round's server seed. */
	interface RoundReply {
		round: Round;
		balance: number;
		commitment?: string;
		id: number | string | null;
		ok: true;
	}
	/** The commitment to the chain's first server seed. */
	interface ChainReply {
		commitment: string;
		id: number | string | null;
		ok: true;
	}
	/** A row for each eligible move. One that is `estimated` comes from a sample. */
	interface OddsReply {
		odds: Array<Odds>;
		id: number | string | null;
		ok: true;
	}
	/** The balance, without the stake of an open round. */
	interface BalanceReply {
		balance: number;
		id: number | string | null;
		ok: true;
	}
	/** Ended rounds, newest first. A page may be short, to fit its frame. `dropped` counts the oldest rounds, which are no longer kept, but for any that were refunded. */
	interface HistoryReply {
		rounds: Array<PastRound>;
		dropped: number;
		id: number | string | null;
		ok: true;
	}
	/** Exact figures as floats, for display. What is out of reach or too large to solve is left empty. */
	interface GuideReply {
		progression: Array<Step>;
		target: Way | null;
		id: number | string | null;
		ok: true;
	}
	/** Named wallets, best first, and your own if it is ranked. */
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
	/** The table after the request, and your `round` if the request ended it. */
	interface TableReply {
		table: Table;
		balance: number;
		round?: EndedRound;
		id: number | string | null;
		ok: true;
	}
	/** The table has changed. A watcher that is behind with its reading misses changes. */
	interface TableEvent {
		event: "table";
		table: Table;
	}
	/** Your round at a table has ended. This comes before the `table` event that shows it. */
	interface RoundEvent {
		event: "round";
		round: EndedRound;
		balance: number;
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
	/** Open a wallet, or come back to one with its `token`. A `name` puts it on the leaderboard. `forget_name` removes the name that it had. `on_drop` is for a round whose connection is replaced, or ends without a close frame. `replace` says which live connection may be pushed out: any, none, or this one. */
	interface HelloRequest {
		op: "hello";
		token?: string | null;
		name?: string | null;
		forget_name?: boolean;
		on_drop?: "bank" | "forfeit";
		replace?: boolean | string;
		id?: number | string | null;
	}
	/** List the games. Only this may come before `hello`. */
	interface GamesRequest {
		op: "games";
		id?: number | string | null;
	}
	/** Stake on a solo round. Make the `client_seed` after you have seen the `commitment`, and send both. `moves`, of which the last may be "bank", are made in order while the round lasts and allows them. */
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
	/** Make a move by its number, which on a board is a cell. In `ladder` it takes none. */
	interface RevealRequest {
		op: "reveal";
		cell?: number | null;
		id?: number | string | null;
	}
	/** Make a move by its name or its number. */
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
	/** Ask what each eligible move could do. */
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
	/** List ended rounds, from `before` a round's id. `outlook` adds what the maths expected of each. */
	interface HistoryRequest {
		op: "history";
		limit?: number;
		before?: string | null;
		outlook?: boolean;
		id?: number | string | null;
	}
	/** Ask how a game's prize grows, and for the likeliest way to a payout of `target`. */
	interface GuideRequest {
		op: "guide";
		game: string;
		stake: number;
		options?: Record<string, number>;
		target?: number | null;
		id?: number | string | null;
	}
	/** Start or stop the `feed` events. */
	interface FeedRequest {
		op: "feed";
		on?: boolean;
		id?: number | string | null;
	}
	/** Rank the named wallets, for the UTC day or for all time. */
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
	/** Look on at a table. One that isn't open is opened, with `game` and `options`, if `create` allows. */
	interface WatchRequest {
		op: "watch";
		table: string;
		game?: string;
		options?: Record<string, number>;
		create?: boolean;
		id?: number | string | null;
	}
	/** Stake on the table's coming round, whose `commitment` you have seen. */
	interface EnterRequest {
		op: "enter";
		stake: number;
		client_seed?: string;
		commitment?: string | null;
		id?: number | string | null;
	}
	/** After a safe reveal at a table, stay in the round. From an `idle` seat, ask to be waited for again. */
	interface StayRequest {
		op: "stay";
		id?: number | string | null;
	}
	/** Leave the table. This banks your round, or withdraws it before the first reveal. */
	interface StandRequest {
		op: "stand";
		id?: number | string | null;
	}
	/** Fix the server seeds of the next `rounds`. The commitment to each is the seed of the one before. */
	interface ChainRequest {
		op: "chain";
		rounds: number;
		id?: number | string | null;
	}
	/** Requests that run in order. A refusal doesn't stop the rest. */
	type Requests = Array<HelloRequest | GamesRequest | StartRequest | RevealRequest | MoveRequest | BankRequest | OddsRequest | BalanceRequest | RefillRequest | HistoryRequest | GuideRequest | FeedRequest | LeaderboardRequest | TablesRequest | SitRequest | WatchRequest | EnterRequest | StayRequest | StandRequest | ChainRequest>;
	/** One reply to each request of a batch. */
	type Replies = Array<HelloReply | GamesReply | RoundReply | ChainReply | OddsReply | BalanceReply | HistoryReply | GuideReply | Reply | LeaderboardReply | TablesReply | TableReply | Refusal>;
}
