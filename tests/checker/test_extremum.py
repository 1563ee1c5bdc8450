"""Certificates of maxima and minima: every false claim is rejected, whatever the steps."""

import pytest

from support import TESTS
from support.certificates import fault, header, load
from threshcap import InputError, verify
from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.extremum import Problem
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.prover.prove import decide

SAMPLES = TESTS / "samples"


def claim_of(expression, assume, *cases, seek="maximum", domain="", cover=0):
    fields = {"expression": expression, "over": ["x"], "assume": [assume] if assume else []}
    cases = [{"when": ""} | own for own in cases]
    answer = {"domain": domain, "cases": cases, "cover": cover}
    return {"kind": "extremum", "seek": seek, **fields, **answer}


def point(value, x, **more):
    return {"value": value, "at": {"x": x}, **more}


def path(value, x, rate="1", variable="t", start=()):
    fields = {"variable": variable, "at": {"x": x}, "from": list(start), "rate": rate}
    return {"value": value, "path": fields}


def refuted_roles(claim):
    """Give the claim the best evidence there is, and name the obligations that are false."""
    obligations = list(Problem(claim).obligations(claim))
    answers = [decide(Claim(own.claim), [], Deadline()) for own in obligations]
    steps = [step for own in answers for step in ({"rule": "next"}, *own.steps)]
    roles = [own.role for own, a in zip(obligations, answers, strict=True) if a.verdict == "no"]
    assert (fault([header(**claim), *steps]) is None) == (not roles)
    return roles


def split(first, second, cover):
    cases = (point("a", "a", when=own) for own in (first, second))
    return claim_of("x", "x <= a", *cases, cover=cover)


def at_root(*interval, name="r", polynomial="r^3 - 3*r + 1"):
    """The greatest x at which the cubic is not positive is its root near 1.53."""
    roots = {name: {"polynomial": polynomial, "interval": list(interval)}}
    return claim_of("x", "x^3 - 3*x + 1 <= 0", point(name, name)) | {"roots": roots}


def lemma(shows, given="", **let):
    return [{"let": let, "given": given, "shows": shows}]


@pytest.mark.parametrize(
    "claim",
    [
        claim_of("x", "0 <= x <= a", point("a", "a"), domain="a >= 0"),
        split("a < 0", "a >= 0", ["a < 0", 0, 1]),
        claim_of("x", "x < 1", path("1", "1 - 1/t")),
        claim_of("x", "x > 1", path("1", "1 + 1/t"), seek="minimum"),
        claim_of("x", "x >= a", path(None, "t", start=["a"])),
        claim_of("x", "", path(None, "-t"), seek="minimum"),
        claim_of("-x^2", "", point("0", "0", lemmas=lemma("x^2 >= 2*c*x - c^2", c="0"))),
        claim_of("x - 1 + sum", "x <= 1", point("sum", "1")),
    ],
)
def test_true_claims(claim):
    assert refuted_roles(claim) == []


@pytest.mark.parametrize(
    ("role", "claim"),
    [
        ("bound", claim_of("x", "x <= 1", point("0", "0"))),
        ("bound", at_root("0", "1")),
        ("bound", claim_of("x", "x <= 1", point("1", "1"), seek="minimum")),
        ("bound", claim_of("x", "x <= 1", path("1", "1 - 1/t"))),
        ("attainment", claim_of("x", "x <= 1", point("2", "1"))),
        ("attainment", claim_of("x", "x < 1", point("1", "1"))),
        ("attainment", claim_of("x", "0 <= x <= a", point("a", "a"))),
        ("attainment", claim_of("2*x", "x <= a + 1", point("2*a + 2", "a + 2"))),
        ("domain", claim_of("x", "x <= a", point("a", "a"), domain="a >= 0")),
        ("cover", split("a < 0", "a > 0", ["a < 0", 0, 1])),
        ("cover", split("a < 0", "a > 0", ["a > 0", 1, 0])),
        ("cover", split("a < 0", "a >= 0", 1)),
        ("path", claim_of("x", "x < 1", path("2", "1 - 1/t"))),
        ("path", claim_of("x", "x > 1", path("0", "1 + 1/t"), seek="minimum")),
        ("path", claim_of("x", "x <= 9", path(None, "t"))),
        ("path", claim_of("x", "x >= 0", path(None, "t"), seek="minimum")),
        ("constants", claim_of("x", "x <= 0", path(None, "0", rate="0"))),
        ("constants", claim_of("x", "x <= 0", path(None, "0", rate="-1"))),
        ("lemma", claim_of("x", "", point("0", "0", lemmas=lemma("x <= 0")))),
        ("lemma", claim_of("x", "", point("0", "0", lemmas=lemma("x <= c", "x <= c", c="0")))),
    ],
)
def test_false_claims(role, claim):
    assert refuted_roles(claim) == [role]


@pytest.mark.parametrize(
    ("reason", "claim"),
    [
        ("only parameters", claim_of("x", "", point("x", "x"))),
        ("only parameters", claim_of("x", "", point("0", "0", when="x <= 0"))),
        ("only parameters", claim_of("x", "", point("0", "0"), domain="x <= 0")),
        ("only parameters", claim_of("x", "x <= 1", path(None, "1", rate="1/t"))),
        ("only parameters", claim_of("x", "x <= 1", path(None, "1", start=["t^2"]))),
        ("cannot be a parameter", claim_of("x", "x <= t", path(None, "t"))),
        ("new names", claim_of("x", "", point("0", "0", lemmas=lemma("x <= 0", x="0")))),
        ("new names", claim_of("x", "x <= a", point("0", "0", lemmas=lemma("x <= a", a="0")))),
        ("not both", claim_of("x", "", path(None, "t") | {"at": {"x": "0"}})),
        ("needs a value", claim_of("x", "", {"value": "0", "at": {}})),
        ("must be text", claim_of("x", "", point(None, "0"))),
        ("one comparison", split("a < 0", "a > 0", ["0 < a < 1", 0, 1])),
        ("only parameters", split("a < 0", "a > 0", ["x < 0", 0, 1])),
        ("number of a case", split("a < 0", "a > 0", 2)),
        ("isolate", at_root("-2", "2")),
        ("isolate", at_root("2", "3")),
        ("new name", at_root("1", "2", name="x", polynomial="x^3 - 3*x + 1")),
        ("in its name", at_root("1", "2", polynomial="x^3 - 3*x + 1")),
        ("and a polynomial", at_root() | {"roots": {"r": "2"}}),
        ("roots must be an object", at_root() | {"roots": []}),
        ("two branches", split("a < 0", "a > 0", ["a < 0", 0])),
        ("must be a case", claim_of("x", "")),
        ("'or'", claim_of("x", "x <= a", point("a", "a", when="a > 0 or a <= 0"))),
        ("factorial", claim_of("x", "x <= 6", point("factorial(3)", "6"))),
        ("seek", claim_of("x", "x <= 0", point("0", "0"), seek="least")),
    ],
)
def test_malformed_claims(reason, claim):
    assert reason in fault([header(**claim)])


def test_a_cover_must_split_on_what_is_defined():
    claim = split("1/a < 0", "1/a >= 0", ["1/a < 0", 0, 1])
    with pytest.raises(InputError, match="undefined at a = 0"):
        refuted_roles(claim)


@pytest.mark.parametrize(
    "name", ["extremum-cases.jsonl", "extremum-paths.jsonl", "extremum-roots.jsonl"]
)
def test_no_proof_can_be_left_out(name):
    records = load(SAMPLES / name)
    starts = [place for place, own in enumerate(records) if own.get("rule") == "next"]
    for start, end in zip(starts, [*starts[1:], len(records)], strict=True):
        assert fault(records[:start])
        assert fault(records[: end - 1] + records[end:])
    assert "no further" in fault([*records, {"rule": "next"}])
    assert "first step" in fault([records[0], *records[2:]])


def test_the_claim_is_restated():
    text = " ".join(str(verify(SAMPLES / "extremum-paths.jsonl")).split())
    assert "has the infimum 0, which is not attained" in text
    assert "is unbounded below" in text
