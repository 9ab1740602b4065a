/// <reference path="../protocol.d.ts" preserve="true" />
// A client of a Sapper server, for browsers and Node.js. It keeps its wallet's connection alive, goes on with a
// round that was cut off, and holds each round against the commitment that was shown before the stake.

/**
 * @typedef {Protocol.Round} Round
 * @typedef {"connecting" | "live" | "slow" | "offline" | "replaced"} State
 * @typedef {{commitment: string, seed?: string, id?: string, shared?: boolean}} Staked A round whose end is still to come.
 * @typedef {Record<string, any>} Message Any reply or event. `Protocol` has the type of each.
 *
 * @typedef {object} Settings
 * @property {string} [token] The wallet's key. Without one, a new wallet is opened.
 * @property {string} [name] A name for the leaderboard. An empty one removes the name that the wallet had.
 * @property {string} [replaces] An earlier `connection` of yours, which the server may still think alive.
 * @property {Staked} [staked] An earlier client's `staked`, so that its round is checked too.
 * @property {string} [secret] An earlier client's `secret`, so that a stake which was refused keeps its seed.
 * @property {() => boolean} [mayRetry] Whether to connect again now. By default, once it has ever connected.
 */

const [SLOW_MS, SILENT_MS, HELLO_MS, WAIT_MS] = [5000, 12_000, 40_000, 60_000];
const [LEAVE, PAUSE, REPLACED] = [1000, 4000, 4001];
/** @type {Record<number, string>} */
const CLOSE_CODES = { 1001: "stopped", 1008: "idle", 1013: "unavailable", [REPLACED]: "replaced" };
/** Trying again would not help these, or is not wanted. */
const FINAL = ["idle", "unknown_token", "bad_request", "blocked", "in_use", "replaced", "left"];

/** `code` is the server's, or else `closed`, `not_staked` or `foul`. */
export class SapperError extends Error {
	/** The refusal came with another commitment. A server that does this often may be picking its rounds. */
	changedCommitment = false;

	/** @param {{code: string, message: string, retry_after?: number | null}} error */
	constructor({ code, message, retry_after }) {
		super(message);
		this.code = code;
		this.retryAfter = retry_after ?? 0;
	}
}

/** The request may or may not have run, and the connection is over. */
export const isCut = (/** @type {unknown} */ error) =>
	error instanceof SapperError && ["closed", "unavailable"].includes(error.code);

/** The numbers of a round's moves. The first games tell them in fields of their own. @returns {number[]} */
export function movesOf(
	/** @type {Pick<Round, "moves" | "revealed" | "hit" | "step"> & {status: string}} */ {
		moves,
		revealed,
		hit,
		step,
		status,
	},
) {
	if (revealed) return hit === undefined ? revealed : [...revealed, hit];
	return moves ?? Array.from({ length: step === undefined ? 0 : Math.min(step, 1000) + +(status === "lost") }, () => 0);
}

const closed = (why = "lost") => new SapperError({ code: "closed", message: `no connection to the server (${why})` });
const newSecret = () => crypto.getRandomValues(new Uint32Array(8)).join();
const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Client {
	/** It is `slow` while an answer is overdue, and `replaced` once another client has the wallet. @type {State} */
	state = "offline";
	/** What led to the state: the code of a refusal, or `lost`, `stopped`, `idle`, `unavailable` or `left`. */
	why = "";
	/** @type {Protocol.Player} */
	player = { id: "", name: null };
	balance = 0;
	commitment = "";
	/** @type {Map<string, Protocol.GameInfo>} */
	games = new Map();
	/** The round in play, or the last one. @type {Round | undefined} */
	round;
	/** Whether this connection began by taking up `round`, open or ended. */
	resumed = false;
	/** The table at which this connection began, if a seat was kept. @type {Protocol.Table | undefined} */
	table;
	/** The name of the game to show first. */
	opensOn = "";

	#url;
	#settings;
	/** @type {WebSocket | undefined} */
	#socket;
	/** @type {Map<number, {settle: (reply: Message | SapperError) => void, isLong: boolean}>} */
	#waiting = new Map();
	/** @type {Record<string, Set<(message: Message) => unknown>>} */
	#listeners = {};
	#id = 0;
	#failures = 0;
	/** Until then, the wallet may be held by a `hello` of ours whose answer was lost. */
	#doubtUntil = 0;
	/** It watches a silent line, or waits to try again. @type {ReturnType<typeof setTimeout> | undefined} */
	#timer;

	/** @param {string | URL} url Such as `ws://127.0.0.1:8765/ws`. @param {Settings} settings */
	constructor(url, settings = {}) {
		if (!globalThis.WebSocket) throw new Error("there is no WebSocket: use Node.js 22, or --experimental-websocket");
		this.#url = url;
		this.#settings = { ...settings };
		this.token = settings.token;
		this.connection = settings.replaces;
		this.staked = settings.staked;
		/** Client seeds are made from it. It never leaves this client. */
		this.secret = settings.secret || newSecret();
	}

	get isConnected() {
		return this.state === "live" || this.state === "slow";
	}

	/**
	 * Listen for an event of the server's, for any `message`, or for a change of `state`. Returns a way to stop.
	 * @param {string} name @param {(message: Message) => unknown} listener
	 */
	on(name, listener) {
		this.#listeners[name] ??= new Set();
		this.#listeners[name].add(listener);
		return () => void this.#listeners[name].delete(listener);
	}

	/** Open the wallet, and take up its waiting `round`. Only with `takeOver` is another client pushed out. */
	async connect({ takeOver = false } = {}) {
		this.#hangUp(PAUSE, "connecting", "");
		const socket = new WebSocket(this.#url);
		this.#socket = socket;
		socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
		socket.onclose = ({ code }) => this.#lose(CLOSE_CODES[code] ?? "lost");
		socket.onerror = () => this.#lose("lost");
		try {
			const { games, opens_on } = await this.#send("games");
			this.opensOn = opens_on;
			this.games = new Map(games.map((/** @type {Protocol.GameInfo} */ game) => [game.name, game]));
			this.#become("connecting", "hello");
			await this.#greet(takeOver);
		} catch (error) {
			if (this.#socket === socket) this.#lose(error instanceof SapperError ? error.code : "lost");
			throw error;
		}
		this.#failures = 0;
		this.#become("live", "");
		return this;
	}

	/** Connect again now, unless the wallet was given up or refused. Call it when the network has changed. */
	reconnect() {
		const { mayRetry = () => !!this.player.id } = this.#settings;
		if (!FINAL.includes(this.why) && mayRetry()) this.connect().catch(() => {});
	}

	/** Hang up. An open round waits, for this client or another. */
	close() {
		this.#hangUp(PAUSE, "offline", "left");
	}

	/** Hang up on purpose, which forfeits an open solo round. */
	leave() {
		this.#hangUp(LEAVE, "offline", "left");
	}

	/** Any request. @param {string} op @param {object} [fields] @returns {Promise<Message>} */
	ask(op, fields) {
		return this.isConnected ? this.#send(op, fields) : Promise.reject(closed(this.why));
	}

	/**
	 * The client seed for a commitment. It stays the same until a round ends, since a server that is sent a second seed can
	 * refuse the one that wins, and it tells nothing of the seed for any other commitment.
	 */
	seedFor(commitment = this.commitment) {
		return sha256(this.secret + commitment).slice(0, 32);
	}

	/**
	 * Stake micros on a round. A coin is a million.
	 * @param {string} game @param {number} stake @param {{options?: Record<string, number>, seed?: string}} [choices]
	 */
	async start(game, stake, { options = {}, seed } = {}) {
		if (!this.isConnected) await this.#back();
		const { commitment } = this;
		return this.#play("start", { game, stake, options, commitment, client_seed: seed || this.seedFor(commitment) });
	}

	/** Make a move, by its name or its number. @param {string | number} move */
	move(move) {
		const names = this.games.get(this.round?.game ?? "")?.moves ?? [];
		const number = typeof move === "number" ? move : names.findIndex((name) => `${name}` === move);
		return this.#play("move", { move: number < 0 ? move : number });
	}

	bank() {
		return this.#play("bank", {});
	}

	/** Stake on the coming round of the table at which you sit. @param {{commitment: string}} table @param {number} stake */
	enter({ commitment }, stake, seed = "") {
		return this.#stake("enter", { stake, commitment, client_seed: seed || this.seedFor(commitment) });
	}

	async #greet(/** @type {boolean} */ takeOver) {
		const { name } = this.#settings;
		const reply = await this.#send("hello", {
			token: this.token,
			...(name === "" ? { forget_name: true } : { name }),
			...{ resume: true, receipts: true, scenes: true, replace: takeOver || (this.connection ?? false) },
		});
		[this.token, this.player, this.connection] = [reply.token, reply.player, reply.connection];
		this.#settings.name = undefined;
		const { staked } = this;
		const isStaked = (/** @type {Round} */ { id, proof, status }) =>
			staked?.id
				? staked.id === id
				: staked?.commitment === (status === "open" ? reply.commitment : proof?.commitment) ||
					(staked?.shared && !proof);
		/** @type {Round | undefined} */
		let round = reply.round;
		if (staked && !round && !reply.table)
			round = (await this.#send("history", { limit: 5, scenes: true })).rounds.find(isStaked);
		// A round that another client began is checked from here on.
		if (round?.status === "open" && !isStaked(round)) this.staked = { commitment: reply.commitment };
		else if (!reply.table && !(round && isStaked(round))) this.staked = undefined;
		[this.resumed, this.table] = [!!round, reply.table];
		if (round || this.round?.status === "open") this.#take(round);
	}

	/** A server is `busy` while it checks a game before its first round. @param {string} op @param {Message} fields @returns {Promise<Message>} */
	async #stake(op, fields, until = Date.now() + WAIT_MS) {
		const earlier = this.staked;
		this.staked = { commitment: fields.commitment, seed: fields.client_seed, shared: op === "enter" };
		try {
			return await this.ask(op, fields);
		} catch (error) {
			if (!(error instanceof SapperError) || isCut(error)) throw error;
			this.staked = earlier;
			error.changedCommitment = op === "start" && this.commitment !== fields.commitment;
			if (error.code !== "busy" || error.changedCommitment || Date.now() > until) throw error;
			await pause(1000 * Math.max(0.1, error.retryAfter));
			return this.#stake(op, fields, until);
		}
	}

	/** A request that a lost line cut off is sent again, unless it turns out to have arrived. @param {string} op @param {Message} fields @returns {Promise<Round>} */
	async #play(op, fields) {
		const before = this.round;
		try {
			const { round } = await (op === "start" ? this.#stake(op, fields) : this.ask(op, fields));
			const foul = this.#take(round, misfit(op, fields, before, round));
			if (foul) throw new SapperError({ code: "foul", message: foul });
			return round;
		} catch (error) {
			if (!isCut(error)) throw error;
		}
		await this.#back();
		const place = (/** @type {Round=} */ round) => round && `${round.id} ${round.status} ${movesOf(round)}`;
		if (this.round && place(this.round) !== place(before)) return this.round;
		if (op !== "start" || fields.commitment === this.commitment) return this.#play(op, fields);
		throw new SapperError({ code: "not_staked", message: "the stake never reached the server, so it was not taken" });
	}

	/** Returns the foul in it, if any. @param {Round | undefined} round @param {string} [foul] */
	#take(round, foul) {
		const { staked } = this;
		this.round = round;
		// A server that offers a spent commitment again must not get the same seed for it.
		if (round && round.status !== "open") this.secret = newSecret();
		if (!round || !staked) return;
		this.staked = round.status === "open" ? { ...staked, id: round.id } : undefined;
		const found = foul || (round.status !== "open" && unproved(round, staked));
		if (found) this.#emit("foul", { message: found, round, staked });
		return found;
	}

	/** Wait until the line is up again. @returns {Promise<void>} */
	async #back() {
		if (this.why === "idle") await this.connect();
		const until = Date.now() + WAIT_MS;
		while (!this.isConnected) {
			if (FINAL.includes(this.why) || Date.now() > until) throw closed(this.why);
			await new Promise((resolve) => {
				const stop = this.on("state", () => resolve(stop()));
			});
		}
	}

	/** @param {string} op @param {object} [fields] @returns {Promise<Message>} */
	#send(op, fields) {
		const [socket, id] = [this.#socket, ++this.#id];
		if (!socket) return Promise.reject(closed(this.why));
		const send = () => socket.send(JSON.stringify({ id, op, ...fields }));
		if (socket.readyState === WebSocket.CONNECTING) socket.onopen = send;
		else send();
		// The server may take long over these, and answers other requests meanwhile.
		const isLong = op === "odds" || op === "guide" || "outlook" in (fields ?? {});
		if (!isLong && !this.#isOwed()) this.#watch();
		return new Promise((resolve, reject) => {
			this.#waiting.set(id, { settle: (reply) => (reply instanceof SapperError ? reject : resolve)(reply), isLong });
		});
	}

	#receive(/** @type {Message} */ message) {
		const settle = this.#waiting.get(message.id)?.settle;
		this.#waiting.delete(message.id);
		clearTimeout(this.#timer);
		if (this.#isOwed()) this.#watch();
		// Even a refusal can bring a new commitment.
		this.balance = message.balance ?? this.balance;
		this.commitment = message.commitment ?? this.commitment;
		if (message.event === "round") this.#take(message.round);
		if (this.state === "slow") this.#become("live", "");
		this.#emit("message", message);
		if (message.event) this.#emit(message.event, message);
		settle?.(message.ok ? message : new SapperError(message.error));
		if (message.error?.code === "unavailable") this.#lose("unavailable");
	}

	#isOwed() {
		return [...this.#waiting.values()].some(({ isLong }) => !isLong);
	}

	/** Giving up on a silent line costs nothing, since its round waits. */
	#watch() {
		this.#timer = setTimeout(() => {
			// After a crash, a server can take a while to free a wallet.
			this.#timer = setTimeout(() => this.#lose("lost"), (this.why === "hello" ? HELLO_MS : SILENT_MS) - SLOW_MS);
			if (this.state === "live") this.#become("slow", "");
		}, SLOW_MS);
	}

	#lose(/** @type {string} */ cause) {
		const why = cause === "in_use" && Date.now() < this.#doubtUntil ? "lost" : cause;
		this.#hangUp(PAUSE, why === "replaced" || why === "in_use" ? "replaced" : "offline", why);
		const delay = Math.min(15, 2 ** this.#failures++ / 4) * (750 + 500 * Math.random());
		if (!FINAL.includes(why)) this.#timer = setTimeout(() => this.reconnect(), delay);
	}

	/** @param {number} code @param {State} state @param {string} why */
	#hangUp(code, state, why) {
		const [socket, waiting] = [this.#socket, [...this.#waiting.values()]];
		if (this.why === "hello" && waiting.length) this.#doubtUntil = Date.now() + WAIT_MS;
		clearTimeout(this.#timer);
		this.#socket = undefined;
		this.#waiting.clear();
		if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null, onerror: null }).close(code);
		for (const { settle } of waiting) settle(closed(why));
		this.#become(state, why);
	}

	/** @param {State} state @param {string} why */
	#become(state, why) {
		[this.state, this.why] = [state, why];
		this.#emit("state", { state, why });
	}

	/** @param {string} name @param {Message} message */
	#emit(name, message) {
		for (const listener of [...(this.#listeners[name] ?? [])]) listener(message);
	}
}

/** What is wrong with this end of a round that was banked, if anything. @param {{status: string}} round */
export const misbanked = ({ status }) =>
	["banked", "voided"].includes(status) ? undefined : `you banked, but the server says that the round is ${status}`;

/** How an answer departs from its request. @param {string} op @param {Message} asked @param {Round | undefined} before @param {Round} round */
function misfit(op, asked, before, round) {
	const terms = op === "start" ? asked : before;
	const options = Object.entries(terms?.options ?? {});
	if (round.game !== terms?.game || round.stake !== terms.stake || options.some(([k, v]) => round.options[k] !== v))
		return "the round has another game, stake or options than you chose";
	if (round.status === "voided") return;
	if (op === "bank" && misbanked(round)) return misbanked(round);
	const moves = op === "start" || !before ? [] : [...movesOf(before), ...(op === "move" ? [asked.move] : [])];
	if (`${movesOf(round)}` !== `${moves}`) return "the round has other moves than you made";
	if (op !== "start" && before?.draws?.some((draw, index) => round.draws?.[index] !== draw))
		return "a draw changed after it was shown";
}

/** How an ended round departs from what was fixed before it. @param {Round} round @param {Staked} staked */
function unproved({ proof }, { commitment, seed, shared }) {
	if (!proof) return shared ? undefined : "the round came without a proof";
	if (sha256(proof.server_seed) !== commitment) return "the server seed is not the one that was committed to";
	if (proof.nonce) return "the round's nonce is not 0";
	const used = !seed || (shared ? proof.client_seed.split("|").includes(sha256(seed)) : proof.client_seed === seed);
	return used ? undefined : "your seed was left out of the draw";
}

const upTo = (/** @type {number} */ length) => [...Array(length).keys()];
const PRIMES = upTo(312).filter((n) => n > 1 && upTo(n).every((d) => d < 2 || n % d));
const fraction = (/** @type {number} */ root) => ((root % 1) * 2 ** 32) | 0;
const START = PRIMES.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));
const ROUNDS = PRIMES.map((prime) => fraction(Math.cbrt(prime)));

/** In hex. Browsers keep `crypto.subtle` from pages on plain HTTP, so this does without it. @param {string | number[]} input */
export function sha256(input) {
	const message = typeof input === "string" ? new TextEncoder().encode(input) : input;
	const padded = new Uint8Array((message.length + 72) & ~63);
	padded.set([...message, 128]);
	const data = new DataView(padded.buffer);
	data.setUint32(padded.length - 4, message.length * 8);
	const turn = (/** @type {number} */ x, /** @type {number} */ n) => (x >>> n) | (x << (32 - n));
	let state = START;
	for (let block = 0; block < padded.length; block += 64) {
		const w = upTo(16).map((i) => data.getInt32(block + 4 * i));
		let [a, b, c, d, e, f, g, h] = state;
		for (let i = 0; i < 64; i++) {
			const [x, y] = [w[i + 1], w[i + 14]];
			w.push((w[i] + (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + w[i + 9] + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10))) | 0);
			const t = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[i] + w[i];
			const u = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
			[a, b, c, d, e, f, g, h] = [(t + u) | 0, a, b, c, (d + t) | 0, e, f, g];
		}
		state = [a, b, c, d, e, f, g, h].map((word, i) => (word + state[i]) >>> 0);
	}
	return state.map((word) => word.toString(16).padStart(8, "0")).join("");
}
