// One round of classic over the bare protocol, checked against its proof. It needs no packages.
//   node examples/raw_client.mjs [ws://127.0.0.1:8765/ws]
import assert from "node:assert/strict";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { on, once } from "node:events";

assert(globalThis.WebSocket, "this Node.js has no WebSocket: add --experimental-websocket, or use Node.js 22");
const url = process.argv[2] ?? "ws://127.0.0.1:8765/ws";
const socket = new WebSocket(url);
socket.onerror = socket.onclose = () => {
  console.error(`no connection to ${url}: is \`sapper serve\` running?`);
  process.exit(2);
};
const messages = on(socket, "message");
await once(socket, "open");

// Replies come in the order of the requests, with events in between.
async function request(op, fields) {
  socket.send(JSON.stringify({ op, ...fields }));
  for (;;) {
    const reply = JSON.parse((await messages.next()).value[0].data);
    if (reply.event) continue;
    if (!reply.ok) throw new Error(`${reply.error.code}: ${reply.error.message}`);
    return reply;
  }
}

function* words(serverSeed, clientSeed) {
  for (let block = 0; ; block++) {
    const digest = createHmac("sha256", serverSeed).update(`${clientSeed}:0:${block}`).digest();
    for (let at = 0; at < 32; at += 4) yield digest.readUInt32BE(at);
  }
}

function below(source, n) {
  for (;;) {
    const product = source.next().value * n;
    if (product % 2 ** 32 >= 2 ** 32 % n) return Math.floor(product / 2 ** 32);
  }
}

// The client seed is chosen only after the server has committed to its own.
const { commitment } = await request("hello");
const client_seed = randomBytes(16).toString("hex");
const options = { cells: 25, mines: 3 };
let reply = await request("start", { game: "classic", stake: 1_000_000, options, client_seed, commitment });
while (reply.round.status === "open") {
  const { revealed, eligible } = reply.round;
  reply = await (revealed.length < 2 ? request("reveal", { cell: eligible[0] }) : request("bank"));
}

const { status, payout, mines, proof } = reply.round;
assert.equal(createHash("sha256").update(proof.server_seed).digest("hex"), commitment);
const source = words(proof.server_seed, client_seed);
const cells = [...Array(options.cells).keys()];
const drawn = Array.from({ length: options.mines }, () => cells.splice(below(source, cells.length), 1)[0]);
assert.deepEqual(mines, drawn.sort((a, b) => a - b));

console.log(`${status}: paid ${payout} micros, balance ${reply.balance}; mines ${mines} match the proof`);
socket.onclose = socket.onerror = null;
socket.close();
