"""The JavaScript client, as the author of a program has it."""

import json
import re
import shutil
import tarfile

from tests.browser import draws
from tests.browser.node import NODE, evaluate, run
from tests.browser.tab import ROOT, WEB, in_browser_loop

pytestmark = in_browser_loop
TYPED = """
import { Client } from "sapper-client";
const round = await new Client("ws://127.0.0.1:8765/ws").start("hilo", 1_000_000);
export const stake: number = round.stake;
// @ts-expect-error
round.nothing;
"""


async def test_the_packed_client_is_typed_and_runs_the_chat_bot(server, tmp_path):
    packed = await run("npm", "pack", "--json", "--pack-destination", tmp_path, cwd=ROOT)
    with tarfile.open(tmp_path / json.loads(packed)[0]["filename"]) as archive:
        archive.extractall(tmp_path / "node_modules", filter="data")
    (tmp_path / "node_modules/package").rename(tmp_path / "node_modules/sapper-client")

    (tmp_path / "typed.mts").write_text(TYPED, "utf-8")
    tsc = [NODE, ROOT / "node_modules/typescript/bin/tsc", "--ignoreConfig", "--strict", "--target", "es2023"]
    await run(*tsc, "--noEmit", "--module", "nodenext", "typed.mts", cwd=tmp_path)
    declare = ["--allowJs", "--declaration", "--emitDeclarationOnly", "--outDir", tmp_path]
    await run(*tsc, *declare, WEB / "client/sapper.js")
    fresh, kept = (folder / "sapper.d.ts" for folder in (tmp_path, WEB / "client/types"))
    assert fresh.read_bytes().splitlines()[1:] == kept.read_bytes().splitlines()[1:], "run: npm run types"

    shutil.copy(ROOT / "examples/chat_bot.mjs", tmp_path)
    chat = "ann: play 5\nbo: higher\nann: play\nann: bank\n" + "ann: higher\nann: lower\n" * 6
    lines = (await run(NODE, "chat_bot.mjs", server.url, cwd=tmp_path, text=chat)).splitlines()
    assert re.fullmatch(r"@ann \w+[♦♥♠♣]: higher or lower\?", lines[0])
    assert [line.split()[0] for line in lines[1:4]] == ["@bo", "@ann", "@ann"]
    assert "nothing to bank" in lines[3]
    [(paid, left)] = re.findall(r"paid ([\d.]+)\. You have ([\d.]+)\.", "\n".join(lines))
    assert abs(float(left) - float(paid) - 995) < 0.011


async def test_it_goes_on_through_lost_requests_and_answers_and_refuses_another_seed(server, seeds):
    seeds.upcoming = "known"
    safe = next(seed for seed in map(str, range(99)) if min(draws.classic(draws.words("known", seed))) > 2)
    played, sent, foul = await evaluate(
        """
        const { Client } = await import("./client/sapper.js");
        const sent = [];
        let [lose, change] = [null, (text) => text];
        globalThis.WebSocket = class extends WebSocket {
            set onmessage(hear) {
                super.onmessage = hear && (({ data }) => this.deaf || hear({ data: change(data) }));
            }
            send(text) {
                const { op } = JSON.parse(text);
                if (!["start", "move", "bank"].includes(op)) return super.send(text);
                if (lose !== "request") sent.push(op), super.send(text);
                if (lose) [this.deaf, lose] = [true, null], this.close(4999);
            }
        };
        const client = await new Client(given.url).connect();
        lose = "answer";
        await client.start("classic", 1e6, { seed: given.safe });
        for (const [cell, fault] of ["request", "answer"].entries()) {
            lose = fault;
            await client.move(cell);
        }
        lose = "answer";
        const { revealed, payout } = await client.bank();
        const played = [revealed, payout, client.balance];
        change = (text) => text.replace(/(?<="server_seed":")\\w+/, "other");
        const foul = await client.start("dice", 1e6).catch(({ code, message }) => `${code}: ${message}`);
        client.close();
        return [played, sent, foul];""",
        {"url": server.url, "safe": safe},
    )
    # 0.995² × 25 × 24 ÷ (22 × 21)
    assert played == [[0, 1], 1_285_746, 1_000_285_746]
    assert sent == ["start", "move", "move", "bank", "start"]
    assert foul == "foul: the server seed is not the one that was committed to"
