// One WebSocket that speaks the protocol.

export class Refused extends Error {
	constructor(/** @type {{code: string, message: string}} */ { code, message }) {
		super(message);
		this.code = code;
	}
}

export const closed = () => new Refused({ code: "closed", message: "the server can’t be reached" });

export class Socket {
	#socket = new WebSocket(new URL("ws", location.href).href.replace("http", "ws"));
	/** @type {Map<number, {resolve: (reply: Message) => void, reject: (error: Refused) => void}>} */
	#waiting = new Map();
	#id = 0;
	#settled = new Promise((resolve) => {
		this.#socket.onopen = this.#socket.onerror = resolve;
	});
	/** @type {(name: string, event: Message) => void} */
	onevent = () => {};
	/** Hears every reply and event first, since even a refusal can bring a new commitment. @type {(message: Message) => void} */
	onmessage = () => {};
	/** The close code, once there is one. @type {Promise<number>} */
	closed = new Promise((resolve) => {
		this.#socket.onclose = ({ code }) => {
			for (const { reject } of this.#waiting.values()) reject(closed());
			resolve(code);
		};
	});

	constructor() {
		this.#socket.onmessage = ({ data }) => {
			const message = JSON.parse(data);
			this.onmessage(message);
			const waiting = this.#waiting.get(message.id);
			this.#waiting.delete(message.id);
			if (message.event) this.onevent(message.event, message);
			else if (message.ok) waiting?.resolve(message);
			else waiting?.reject(new Refused(message.error));
		};
	}

	get isOpen() {
		return this.#socket.readyState === WebSocket.OPEN;
	}

	/** @type {(op: string, fields?: object) => Promise<Message>} */
	async ask(op, fields) {
		await this.#settled;
		if (!this.isOpen) throw closed();
		const id = ++this.#id;
		this.#socket.send(JSON.stringify({ id, op, ...fields }));
		return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
	}

	close() {
		this.#socket.close();
	}
}
