// A chat bot that deals hilo. Each line that it reads is a message, such as "ann: play 5" or "ann: higher".
//   node examples/chat_bot.mjs [ws://127.0.0.1:8765/ws]
import { createInterface } from "node:readline";
import { Client } from "sapper-client";

const url = process.argv[2] ?? "ws://127.0.0.1:8765/ws";
const wallets = new Map();
const coins = (micros) => (micros / 1e6).toFixed(2);

// It connects for each message. In between, the round waits on the server.
async function answer(user, command, amount = "1") {
  const client = await new Client(url, { name: user, ...wallets.get(user) }).connect();
  try {
    if (command === "play") await client.start("hilo", Math.round(amount * 1e6));
    else if (command === "bank") await client.bank();
    else await client.move(command);
    const { status, shown, quote, payout } = client.round;
    if (status === "open") return `${shown.card}: higher or lower${quote ? `, or bank ${coins(quote)}` : ""}?`;
    return `${shown.card}: ${status}, paid ${coins(payout)}. You have ${coins(client.balance)}.`;
  } finally {
    const { token, staked, secret, connection } = client;
    wallets.set(user, { token, staked, secret, replaces: connection });
    client.close();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const [user, ...words] = line.trim().split(/:?\s+/);
  console.log(`@${user} ${await answer(user, ...words).catch((error) => error.message)}`);
}
