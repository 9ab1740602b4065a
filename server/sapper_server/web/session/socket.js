// One WebSocket that speaks the protocol.
import { Refused } from "./refusals.js";

const LATE_MS = 5000;

export class Socket {
	#socket = new WebSocket(new URL("ws", location.href).href.replace("http", "ws"));
	#opened = new Promise((resolve) => {
		this.#socket.onopen = resolve;
	});
	/** @type {Map<number, {settle: (reply: Message | Refused) => void, late: boolean}>} */
	#waiting = new Map();
	#id = 0;
	#closed = false;
	/** Hears every reply and event first, since even a refusal can bring a new commitment. @type {(message: Message & {event?: string}) => void} */
	onmessage = () => {};
	/** Hears whether any answer is overdue. @type {(late: boolean) => void} */
	onpace = () => {};
	/** Hears of an end that we didn't ask for. @type {(code: number) => void} */
	onclose = () => {};

	constructor() {
		this.#socket.onmessage = ({ data }) => {
			const message = JSON.parse(data);
			this.onmessage(message);
			this.#waiting.get(message.id)?.settle(message.ok ? message : new Refused(message.error));
		};
		this.#socket.onclose = ({ code }) => {
			this.close();
			this.onclose(code);
		};
	}

	/** With `patience`, in milliseconds, no answer by then closes the socket. @type {(op: string, fields?: object, patience?: number) => Promise<Message>} */
	ask(op, fields, patience) {
		if (this.#closed) return Promise.reject(Refused.closed());
		const id = ++this.#id;
		this.#opened.then(() => this.#closed || this.#socket.send(JSON.stringify({ id, op, ...fields })));
		return new Promise((resolve, reject) => {
			const timer = setTimeout(() => {
				if (patience) return this.close();
				request.late = true;
				this.onpace(true);
			}, patience ?? LATE_MS);
			const settle = (/** @type {Message | Refused} */ reply) => {
				clearTimeout(timer);
				this.#waiting.delete(id);
				if (!this.#closed) this.onpace([...this.#waiting.values()].some(({ late }) => late));
				reply instanceof Refused ? reject(reply) : resolve(reply);
			};
			const request = { settle, late: false };
			this.#waiting.set(id, request);
		});
	}

	/** Stop using it, and tell the server nothing. */
	abandon() {
		this.#closed = true;
		this.#socket.onmessage = this.#socket.onclose = null;
		for (const { settle } of this.#waiting.values()) settle(Refused.closed());
	}

	/** It is over at once. On a silent line, the browser would wait a minute for the server's goodbye. */
	close() {
		this.abandon();
		this.#socket.close();
	}
}
