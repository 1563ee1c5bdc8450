"""Shards: each must refute its cube alone, and together they must cover everything."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from support.certificates import fault, header, load, save
from threshcap import verify
from threshcap.proofs.answers import certify
from threshcap.proofs.checker.realizability.resolution import ClauseDatabase

UNFINISHED = "no complete refutation"

# One point with both labels is refuted under any cube. Variables 1 and 2 are free to split on.
CLASH = {"architecture": [1, 2, 1], "points": [["0"], ["0"]], "labels": ["01"], "verdict": "no"}
START = [
    header(kind="realizability", **CLASH),
    *(
        {"rule": "variable", "variable": k, "means": "fires", "node": k, "row": 1}
        for k in (1, 2, 3)
    ),
    {"rule": "label", "clause": 1, "literals": [-3], "output": 0, "row": 1},
]
LABEL = {"rule": "label", "clause": 2, "literals": [3], "output": 0, "row": 2}
EMPTY = {"rule": "derive", "clause": 3, "literals": [], "hints": [1, 2]}
FRESH = {"rule": "variable", "variable": 4, "means": "fires", "node": 1, "row": 2}


def shard(cube, *steps):
    steps = steps or (LABEL, EMPTY)
    return [{"rule": "shard", "assume": cube, "steps": len(steps)}, *steps]


def assume(*literals):
    return {"rule": "assume", "clause": 2, "literals": list(literals)}


def fault_of(*shards):
    return fault([*START, *(step for own in shards for step in own)])


@pytest.mark.parametrize(
    "shards",
    [
        [shard([])],
        [shard([1, 2]), shard([1, -2]), shard([-1])],
        [shard([3], assume(3), EMPTY), shard([-3])],
        [shard([1], FRESH, LABEL, EMPTY | {"forget": [1]}), shard([-1], FRESH, LABEL, EMPTY)],
    ],
)
def test_covers(shards):
    assert fault_of(*shards) is None


@pytest.mark.parametrize(
    ("cause", "shards"),
    [
        (UNFINISHED, [shard([1])]),
        (UNFINISHED, [shard([1]), shard([1])]),
        (UNFINISHED, [shard([1]), shard([-2])]),
        (UNFINISHED, [shard([1, 2]), shard([-1, -2])]),
        (UNFINISHED, [shard([1, 2]), shard([-1])]),
        (UNFINISHED, [shard([1, -1])]),
        ("not refuted", [shard([1]), shard([-1], LABEL)]),
        ("not refuted", [shard([1]), shard([-1])[:-1]]),
        ("does not assume", [shard([-3], assume(3), EMPTY)]),
        ("does not assume", [shard([], assume())]),
        ("does not assume", [shard([3]), [assume(3), EMPTY]]),
        ("names no clause", [shard([3], assume(3), EMPTY), shard([-3], EMPTY)]),
        ("undeclared", [shard([0]), shard([0])]),
        ("undeclared", [shard([1], FRESH, LABEL, EMPTY), shard([4]), shard([-4])]),
        ("declared twice", [shard([], FRESH | {"variable": 1}, LABEL, EMPTY)]),
        ("literals", [shard([], *shard([]))]),
        *(
            ("number of steps", [[{"rule": "shard", "assume": [], "steps": count}]])
            for count in (None, -1, 10**30, [], True)
        ),
    ],
)
def test_forgeries(cause, shards):
    assert cause in fault_of(*shards)


def test_relu_units_have_no_shards():
    assert "threshold units" in fault(
        [header(kind="realizability", hidden="relu", **CLASH), *shard([])]
    )


@given(st.lists(st.lists(st.sampled_from([1, -1, 2, -2]), min_size=1, max_size=2), max_size=12))
def test_an_accepted_cover_holds_every_assignment(cubes):
    clauses = ClauseDatabase()
    for cube in cubes:
        clauses.rule_out(cube)
    cases = product((1, -1), (2, -2))
    is_cover = all(any(set(cube) <= set(case) for cube in cubes) for case in cases)
    assert is_cover or not clauses.has_empty_clause


def test_the_sample_needs_every_shard():
    records = load(TESTS / "samples" / "shards.jsonl.gz")
    starts = [k for k, record in enumerate(records) if record.get("rule") == "shard"]
    assert len(starts) > 2
    for start in starts[0], starts[1], starts[-1]:
        assert UNFINISHED in fault(records[:start] + records[start + records[start]["steps"] + 1 :])


@pytest.mark.parametrize("forged", [None, 1, -1])
def test_each_shard_is_checked_by_some_process(forged, tmp_path, monkeypatch):
    monkeypatch.setattr(certify, "_BYTES_PER_PROCESS", 1)
    shards = [shard([k], LABEL, EMPTY | {"hints": [1]} if k == forged else EMPTY) for k in (1, -1)]
    result = verify(save(tmp_path / "c.jsonl", [*START, *shards[0], *shards[1]]), jobs=2)
    assert result.verdict == ("no" if forged else "yes")
