/// <reference path="../../protocol.d.ts" preserve="true" />
export type Round = Protocol.Round;
export type State = "connecting" | "live" | "slow" | "offline" | "replaced";
export type Staked = {
    commitment: string;
    seed?: string;
    id?: string;
    shared?: boolean;
};
export type Message = Record<string, any>;
export type Settings = {
    /**
     * The wallet's key. Without one, a new wallet is opened.
     */
    token?: string;
    /**
     * A name for the leaderboard. An empty one removes the name that the wallet had.
     */
    name?: string;
    /**
     * An earlier `connection` of yours, which the server may still think alive.
     */
    replaces?: string;
    /**
     * An earlier client's `staked`, so that its round is checked too.
     */
    staked?: Staked;
    /**
     * An earlier client's `secret`, so that a stake which was refused keeps its seed.
     */
    secret?: string;
    /**
     * Whether to connect again now. By default, once it has ever connected.
     */
    mayRetry?: () => boolean;
};
/** `code` is the server's, or else `closed`, `not_staked` or `foul`. */
export declare class SapperError extends Error {
    code: string;
    retryAfter: number;
    /** The refusal came with another commitment. A server that does this often may be picking its rounds. */
    changedCommitment: boolean;
    /** @param {{code: string, message: string, retry_after?: number | null}} error */
    constructor({ code, message, retry_after }: {
        code: string;
        message: string;
        retry_after?: number | null;
    });
}
/** The request may or may not have run, and the connection is over. */
export declare const isCut: (/** @type {unknown} */ error: unknown) => boolean;
/** The numbers of a round's moves. The first games tell them in fields of their own. @returns {number[]} */
export declare function movesOf(
/** @type {Pick<Round, "moves" | "revealed" | "hit" | "step"> & {status: string}} */ { moves, revealed, hit, step, status, }: Pick<Round, "moves" | "revealed" | "hit" | "step"> & {
    status: string;
}): number[];
export declare class Client {
    #private;
    token: string | undefined;
    connection: string | undefined;
    staked: Staked | undefined;
    /** Client seeds are made from it. It never leaves this client. */
    secret: string;
    /** It is `slow` while an answer is overdue, and `replaced` once another client has the wallet. @type {State} */
    state: State;
    /** What led to the state: the code of a refusal, or `lost`, `stopped`, `idle`, `unavailable` or `left`. */
    why: string;
    /** @type {Protocol.Player} */
    player: Protocol.Player;
    balance: number;
    commitment: string;
    /** @type {Map<string, Protocol.GameInfo>} */
    games: Map<string, Protocol.GameInfo>;
    /** The round in play, or the last one. @type {Round | undefined} */
    round: Round | undefined;
    /** Whether this connection began by taking up `round`, open or ended. */
    resumed: boolean;
    /** The table at which this connection began, if a seat was kept. @type {Protocol.Table | undefined} */
    table: Protocol.Table | undefined;
    /** The name of the game to show first. */
    opensOn: string;
    /** @param {string | URL} url Such as `ws://127.0.0.1:8765/ws`. @param {Settings} settings */
    constructor(url: string | URL, settings?: Settings);
    get isConnected(): boolean;
    /**
     * Listen for an event of the server's, for any `message`, or for a change of `state`. Returns a way to stop.
     * @param {string} name @param {(message: Message) => unknown} listener
     */
    on(name: string, listener: (message: Message) => unknown): () => undefined;
    /** Open the wallet, and take up its waiting `round`. Only with `takeOver` is another client pushed out. */
    connect({ takeOver }?: {
        takeOver?: boolean | undefined;
    }): Promise<this>;
    /** Connect again now, unless the wallet was given up or refused. Call it when the network has changed. */
    reconnect(): void;
    /** Hang up. An open round waits, for this client or another. */
    close(): void;
    /** Hang up on purpose, which forfeits an open solo round. */
    leave(): void;
    /** Any request. @param {string} op @param {object} [fields] @returns {Promise<Message>} */
    ask(op: string, fields?: object): Promise<Message>;
    /**
     * The client seed for a commitment. It stays the same until a round ends, since a server that is sent a second seed can
     * refuse the one that wins, and it tells nothing of the seed for any other commitment.
     */
    seedFor(commitment?: string): string;
    /**
     * Stake micros on a round. A coin is a million.
     * @param {string} game @param {number} stake @param {{options?: Record<string, number>, seed?: string}} [choices]
     */
    start(game: string, stake: number, { options, seed }?: {
        options?: Record<string, number>;
        seed?: string;
    }): Promise<Protocol.Round>;
    /** Make a move, by its name or its number. @param {string | number} move */
    move(move: string | number): Promise<Protocol.Round>;
    bank(): Promise<Protocol.Round>;
    /** Stake on the coming round of the table at which you sit. @param {{commitment: string}} table @param {number} stake */
    enter({ commitment }: {
        commitment: string;
    }, stake: number, seed?: string): Promise<Message>;
}
/** What is wrong with this end of a round that was banked, if anything. @param {{status: string}} round */
export declare const misbanked: ({ status }: {
    status: string;
}) => string | undefined;
/** In hex. Browsers keep `crypto.subtle` from pages on plain HTTP, so this does without it. @param {string | number[]} input */
export declare function sha256(input: string | number[]): string;
