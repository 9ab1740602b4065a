"""The page's Verify and `sapper verify`, on one set of honest and tampered rounds."""

import copy
import hashlib
import hmac
import json
import random

import msgspec

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.protocol.shapes import Proof
from sapper_engine.protocol.showing import show_game, show_round
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.variant import Variant
from tests.browser.node import evaluate
from tests.browser.tab import ROOT, SAMPLES
from tests.cli.in_process import sapper

VARIANTS = [
    ("pattern", {}),
    ("pattern", {"cap": 16, "rtp": "0.9"}),
    ("classic", {}),
    ("classic", {"rake": "0.01", "rake_per": "round", "cap": 64}),
    ("cascade", {}),
    ("towers", {"floors": 3, "rtp": "29/30"}),
    ("hilo", {"cap": 4, "guesses": 3}),
    ("dice", {"rtp": "0.975"}),
    ("ladder", {}),
    (
        "ladder",
        {"targets": ["1.5", 2, "4.55"], "rain_chance": "1/3", "rain_tiers": [["0.5", "0.75"], [3, "0.25"]]},
    ),
    ("blackjack", {}),
]
VERIFY_ALL = """
    const { verify } = await import("./proof/verify.js");
    return Promise.all(given.rounds.map(async ([number, round]) => {
        const game = given.games[number];
        const rules = (await import(`./games/${game.name}/rules.js`).catch(() => ({}))).default;
        return verify(round, { game, rules }).headline;
    }));"""
FAILED = "This round does not check out"


def as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def ended(rules, seed, pick, client_seed="mine", nonce=0):
    """A round of the engine's, played at random."""
    played = Round(rules, words(seed, client_seed, nonce))
    while played.is_open and pick.random() < 0.8:
        played.play(pick.choice(played.eligible))
    if played.is_open and pick.random() < 0.2:
        played.cut_short(pick.choice([Status.FORFEITED, Status.VOIDED]))
    elif played.is_open:
        played.bank_or(Status.FORFEITED)
    return as_json(show_round(played, seed, Proof(seed, client_seed, nonce, commit(seed))))


def changed(value):
    """The same value, but for its last number or text."""
    value = copy.deepcopy(value)
    if isinstance(value, dict | list):
        last = list(value)[-1] if isinstance(value, dict) else -1
        value[last] = changed(value[last])
        return value
    return value + ("?" if isinstance(value, str) else 1)


def lies_about(round):
    """Each with whether it lies about the seeds or the draws, which the page can tell in any game."""
    for name in ("payout", "draws", "totals", "shown", "mines", "support", "rain", "stages"):
        if round.get(name) not in (None, []):
            yield round | {name: changed(round[name])}, name == "draws"
    yield round | {"status": "lost" if round["payout"] else "banked"}, False
    yield round | {"stake": round["stake"] + 1}, False
    yield round | {"proof": round["proof"] | {"server_seed": "another"}}, True


def cases(variant):
    """Rounds, each with what the page must find: a pass, a failure, or None for whatever the command does."""
    pick, runs_here = random.Random(variant.name), variant.name != "blackjack"
    seeds = [(f"{variant.name} {variant.settings} {number}", "mine") for number in range(8)]
    if variant.name == "cascade":
        seeds += [(one["proof"]["server_seed"], one["proof"]["client_seed"]) for one in SAMPLES.values()]
    for seed, client_seed in seeds:
        options = {name: pick.choice(option.values[:8]) for name, option in variant.options.items()}
        rules = variant.rules(options, pick.randrange(1, 10**4) * variant.stake_step)
        round = ended(rules, seed, pick, client_seed)
        yield round, True
        yield ended(rules, seed, pick, nonce=1), False
        yield from ((lie, False) for lie, of_draws in lies_about(round) if runs_here or of_draws)
        if runs_here:
            # As a seat has it, that has left a table.
            unproved = {name: round[name] for name in round.keys() - {"proof", "mines"}}
            yield unproved, None
            yield unproved | {"payout": round["payout"] + 1}, False
            if "hit" in round:
                yield round | {"hit": round["hit"] + 1}, None
            yield round | {"status": "withdrawn", "payout": round["stake"]}, None


async def test_the_page_and_the_command_agree_on_every_round(tmp_path):
    variants = [Variant(SHIPPED[name], settings) for name, settings in VARIANTS]
    assert {variant.name for variant in variants} == set(SHIPPED)
    every = [(number, *case) for number, variant in enumerate(variants) for case in cases(variant)]
    rounds = [(number, round | {"id": str(place)}) for place, (number, round, _) in enumerate(every)]
    (tmp_path / "rounds.json").write_text(json.dumps([round for _, round in rounds]), "utf-8")
    judged = sapper("verify", "--json", tmp_path / "rounds.json").json()["rounds"]
    headlines = await evaluate(VERIFY_ALL, {"games": as_json([*map(show_game, variants)]), "rounds": rounds})

    for (_, round, holds), headline, row in zip(every, headlines, judged, strict=True):
        assert (headline != FAILED) == (row["verdict"] != "fail"), json.dumps([headline, row, round])
        assert holds in (None, headline != FAILED), json.dumps([headline, round])
        assert (headline == "No proof yet") == (row["verdict"] == "pending"), json.dumps(
            [headline, row, round]
        )
        if holds:
            checked = "prize is not checked" if round["game"] == "blackjack" else "the prize fit the seeds"
            assert headline.endswith(checked)


async def test_an_empty_seed_is_no_proof_that_the_server_could_not_choose():
    variant = Variant(SHIPPED["dice"])
    round = ended(variant.usual, "seed", random.Random(0), client_seed="")
    given = {"games": [as_json(show_game(variant))], "rounds": [[0, round]]}
    assert await evaluate(VERIFY_ALL, given) == ["No seed of yours went into this round"]


async def test_the_hash_and_the_draws_match_outside_references():
    texts = ["x" * length for length in range(130)] + ["zażółć 💣" * 9]
    vectors = json.loads((ROOT / "tests/engine/vectors.json").read_text("utf-8"))
    boards = [(game, one) for game in ("pattern", "classic") for one in vectors[game] if not one.get("nonce")]
    digests, discarded, huge, drawn = await evaluate(
        """
        const { sha256 } = await import("./client/sapper.js");
        const { below, hmac, words } = await import("./proof/draw.js");
        const rules = (game) => import(`./games/${game}/rules.js`);
        const mines = async ([game, one]) => (await rules(game)).minesOf(words(one), one);
        const left = [0, 2 ** 31];
        return [
            given.texts.map((text) => [sha256(text), hmac(text, text)]),
            below(() => left.shift(), 3),
            below(() => 2 ** 32 - 1, 2 ** 32 - 1),
            await Promise.all(given.boards.map(mines)),
        ];""",
        {"texts": texts, "boards": boards},
    )
    assert digests == [
        [hashlib.sha256(data).hexdigest(), hmac.digest(data, data, "sha256").hex()]
        for data in map(str.encode, texts)
    ]
    # 2³² mod 3 is 1, so the word 0 is discarded. As floats, the next product would be discarded too.
    assert (discarded, huge) == (1, 2**32 - 2)
    assert drawn == [one["board"] for _, one in boards] != []
