"""A dishonest server is an honest one's receipts, changed and signed again with a key of our own."""

import base64
import json
import random

import pytest

from sapper_bots.referee.saved.dossier import Dossier
from sapper_engine.games.catalogue import Catalogue
from sapper_engine.protocol.receipts import SigningKey
from tests.cli.in_process import sapper
from tests.server.seating import run_out_the_clock
from tests.server.wire import COIN, dial, get

CROOK = SigningKey(b"c" * 32)


class Recorder:
    """A player who keeps every message, over any number of connections."""

    def __init__(self, server):
        self.server, self.messages, self.token, self.wire = server, [], None, None

    async def connect(self, **hello):
        self.wire = await dial(self.server)
        reply = await self.ask("hello", token=self.token, receipts=True, **hello)
        self.token = reply["token"]
        return reply

    async def ask(self, op, **fields):
        reply = await self.wire.frame({"op": op, **fields})
        self.messages += [*self.wire.events, reply]
        self.wire.events.clear()
        return reply

    async def start(self, game="classic", **fields):
        seed = f"seed {len(self.messages)}"
        return await self.ask("start", game=game, stake=COIN, client_seed=seed, **fields)

    async def open_a_win(self):
        while (await self.start(options={"mines": 1}, moves=[0]))["round"]["status"] != "open":
            pass

    @property
    def receipts(self):
        return [message["receipt"] for message in self.messages if "receipt" in message]


@pytest.fixture
async def winner(server):
    """Its last four receipts are of a roll of the dice, and then of a start, a reveal and a bank."""
    me = Recorder(server)
    me.key = (await me.connect())["key"]
    while True:
        await me.start("dice")
        await me.start(options={"mines": 1})
        if (await me.ask("reveal", cell=0))["round"]["status"] == "open":
            await me.ask("bank")
            return me


@pytest.fixture
def verify(tmp_path):
    def run(documents, *flags):
        (tmp_path / "file").write_text("".join(json.dumps(each) + "\n" for each in documents))
        return sapper("verify", tmp_path / "file", *flags)

    return run


def payload(receipt):
    return json.loads(base64.urlsafe_b64decode(receipt.split(".")[1] + "=="))


def signed(payloads):
    return [CROOK.sign(json.dumps(each).encode()) for each in payloads]


async def test_signed_rounds_pass_and_name_their_key(winner, verify, server, tmp_path):
    history = await winner.ask("history")
    count = len(history["rounds"])
    (tmp_path / "jwks.json").write_text((await get(server, "/.well-known/jwks.json"))[1])
    download = {"rounds": history["rounds"], "receipts": winner.receipts}
    for documents in (winner.messages, winner.receipts, [history], [download], [*history["rounds"], history]):
        result = verify(documents, "--strict")
        assert (result.code, result.out.splitlines()[-1]) == (
            0,
            f"Signed: key {winner.key} vouches for {count} rounds.",
        )
    (tmp_path / "bare").write_text("\n".join(winner.receipts))
    found = sapper("verify", tmp_path / "bare", "--json", "--key", tmp_path / "jwks.json").json()
    assert (found["verdict"], found["evidence"], found["keys"]) == ("pass", "signed", [winner.key])
    assert found["signed"] == count


async def test_a_key_fails_whatever_it_did_not_sign(winner, verify):
    unsigned = [winner.messages[-1]["round"]]
    assert verify(unsigned).out.endswith("Not signed: 1 round. Anyone could have made them.\n")
    for result in (verify(unsigned, "--key", winner.key), verify(winner.messages, "--key", CROOK.thumbprint)):
        assert (result.code, "WRONG KEY" in result.out, "vouches" in result.out) == (1, True, False)
    assert verify(winner.messages, "--key", winner.key).code == 0
    forged = [payload(receipt) for receipt in winner.receipts]
    forged[-1]["reply"]["round"]["payout"] = 1
    found = verify(signed(forged), "--json", "--key", winner.key).json()
    assert (found["verdict"], found["proved_against"]) == ("fail", [])
    assert verify(unsigned, "--key", "abc").refused("43 characters")


def short_prize(said):
    said[-1]["reply"]["round"]["payout"] -= 1


def forfeit_at_bank(said):
    said[-1]["reply"]["balance"] -= said[-1]["reply"]["round"]["payout"]
    said[-1]["reply"]["round"] |= {"status": "forfeited", "payout": 0}


def another_seed_than_shown(said):
    said[-4]["reply"]["commitment"] = "0" * 64


def another_seed_than_named(said):
    said[-3]["request"]["commitment"] = "0" * 64
    del said[:-3]


def another_client_seed(said):
    said[-3]["request"]["client_seed"] = "mine"


def another_move(said):
    said[-2]["request"]["cell"] = 7


def a_quote_that_is_not_kept(said):
    said[-2]["reply"]["round"]["quote"] += 1


def short_balance(said):
    said[-1]["reply"]["balance"] -= 1


def two_with_one_number(said):
    said.append(said[0] | {"time": 1})


def another_ending_in_history(said):
    rounds = [said[-1]["reply"]["round"] | {"status": "voided", "payout": COIN}]
    said.append(said[-1] | {"request": {"op": "history"}, "reply": {"rounds": rounds}, "connection": "later"})


async def test_a_broken_rule_is_proved_against_the_key_that_signed_it(winner, verify):
    assert verify(signed(map(payload, winner.receipts)), "--strict").code == 0
    for cheat, words in (
        (short_prize, "the rules pay"),
        (forfeit_at_bank, "answered `bank`"),
        (another_seed_than_shown, "committed to"),
        (another_seed_than_named, "committed to"),
        (another_client_seed, "client's seed"),
        (another_move, "asked for the moves"),
        (a_quote_that_is_not_kept, "quote"),
        (short_balance, "the balance is"),
        (two_with_one_number, "two different versions"),
        (another_ending_in_history, "and also as"),
    ):
        cheat(said := [payload(receipt) for receipt in winner.receipts])
        result, found = verify(signed(said)), verify(signed(said), "--json").json()
        assert (result.code, words in result.out, "proved against that key" in result.out) == (1, True, True)
        assert (found["evidence"], found["proved_against"]) == ("proved", [CROOK.thumbprint])


async def test_a_wrong_prize_in_a_repeat_is_proved(server, verify):
    me = Recorder(server)
    await me.connect()
    await me.ask("chain", rounds=8)
    await me.ask("repeat", game="dice", stake=COIN, client_seed="mine", rounds=8)
    await me.ask("history")
    assert verify(me.messages, "--json", "--strict").json()["signed"] == 8
    said = [payload(receipt) for receipt in me.receipts[:-1]]
    said[-1]["reply"]["payouts"][3] += 1
    assert verify(signed(said), "--json").json()["evidence"] == "proved"


async def test_what_was_altered_proves_nothing(winner, verify):
    *before, last = winner.messages
    head, _, signature = last["receipt"].split(".")
    short_prize([lie := payload(last["receipt"])])
    body = base64.urlsafe_b64encode(json.dumps(lie).encode()).decode().rstrip("=")
    forfeit = last["round"] | {"status": "forfeited", "payout": 0}
    for documents in (
        [*before, last | {"round": forfeit}],
        [*before, lie["reply"] | {"receipt": f"{head}.{body}.{signature}"}],
        [{"rounds": [forfeit], "receipts": winner.receipts}],
        [{"reason": "made up", "round": lie["reply"]["round"], "receipts": winner.receipts}],
    ):
        result = verify(documents)
        assert (result.code, "proves nothing" in result.out, "verified" in result.out) == (1, True, False)
        assert verify(documents, "--json").json()["evidence"] == "altered"


async def test_an_ending_that_was_not_signed_is_reported_and_history_answers_it(winner, verify):
    *before, last = winner.messages
    denied = {"ok": True, "round": last["round"] | {"status": "forfeited", "payout": 0}}
    for documents in (before[-2:], before, [*before, denied]):
        result = verify(documents)
        assert (result.code, "NO SIGNED ENDING: 1 round" in result.out) == (0, True)
        assert verify(documents, "--strict").code == 1
    assert verify([*before, await winner.ask("history")], "--strict").code == 0


async def play_solo(me, chance):
    for _ in range(14):
        game = chance.choice(["pattern", "ladder", "hilo", "blackjack", "dice", "cascade", "towers"])
        if chance.random() < 0.2:
            await me.ask("chain", rounds=5)
            moves = [] if game in ("dice", "cascade") else chance.choice([[0], [0, "bank"]])
            reply = await me.ask("repeat", game=game, stake=COIN, client_seed="again", moves=moves, rounds=3)
        else:
            reply = await me.start(game)
        while reply.get("round", {}).get("status") == "open":
            shown, luck = reply["round"], chance.random()
            if luck < 0.25:
                await me.wire.socket.close(chance.choice([1000, 1001, 4000, 4000]))
                hello = {"resume": chance.random() < 0.7, "scenes": chance.random() < 0.5}
                reply = await me.connect(**hello, on_drop=chance.choice(["wait", "wait", "bank", "forfeit"]))
            elif luck < 0.5 and shown["can_bank"]:
                reply = await me.ask("bank")
            else:
                reply = await me.ask("move", move=chance.choice(shown.get("eligible", [0])))
        await me.ask(chance.choice(["history", "balance", "refill", "bank"]))


async def play_at_a_table(server, players, chance):
    for game in ("pattern", "hilo", "dice", "towers"):
        for me in players:
            await me.ask("sit", table=game, game=game)
        for _ in range(2):
            for me in players:
                await me.ask("enter", stake=COIN, client_seed=f"seat {len(me.messages)}")
            for _ in range(8):
                me = chance.choice(players)
                table = next(each["table"] for each in reversed(me.messages) if "table" in each)
                await me.ask("move", move=chance.choice(table.get("eligible") or [0]))
                await me.ask(chance.choice(["stay", "stay", "bank", "history", "balance"]))
            await players[0].wire.socket.close(4000)
            await players[0].connect(resume=True)
            run_out_the_clock(server)
        for me in players:
            await me.ask("stand")
            await me.start("dice")


async def go_back(me, db):
    """The store forgets a round's ending and the round after it, and then tells both otherwise."""
    await me.open_a_win()
    backup = {key: db.execute_command("DUMP", key, NEVER_DECODE=True) for key in db.keys("sapper:{*}:[wl]*")}
    await me.ask("reveal", cell=1)
    await me.ask("bank")
    await me.start("dice")
    for key, value in backup.items():
        db.restore(key, 0, value, replace=True)
    assert (await me.connect(resume=True))["round"]["reason"] == "store_went_back"
    await me.start("cascade")


async def test_no_cut_order_or_mix_of_honest_receipts_is_proof(server, db):
    chance, players = random.Random(28), [Recorder(server), Recorder(server)]
    for me in players:
        await me.connect()
        await play_solo(me, chance)
    await play_at_a_table(server, players, chance)
    await go_back(players[0], db)
    for me in players:
        await me.ask("history", limit=100)
    receipts = [receipt for me in players for receipt in me.receipts]
    for share in [1, *[0.1, 0.5, 0.8, 0.95] * 4]:
        dossier = Dossier(Catalogue().recorded)
        kept = [receipt for receipt in receipts if chance.random() < share]
        for receipt in chance.sample(kept + kept[:9], len(kept + kept[:9])):
            dossier.add_receipt(receipt)
        judgement = dossier.judge()
        failed = [found for found in judgement.rounds if found.verdict == "fail"]
        assert (judgement.evidence, judgement.contradictions, failed) == ("signed", [], [])
        if share == 1:
            assert sum("gone back" in (found.warning or "") for found in judgement.rounds) == 2
