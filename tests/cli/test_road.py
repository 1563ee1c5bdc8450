"""Every answer takes one road, on which only the checker can give the basis "certified"."""

import ast
import inspect
import pickle
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import threshcap
from support import ROOT
from threshcap.models.base.blas import blas_limited
from threshcap.proofs.answers import certify
from threshcap.proofs.checker import Report

QUESTIONS = [
    "realize 0x8",
    "realize 0x6",
    "realize 0x6 --arch 2-2-1",
    "realize 0xe8 --minimize weights",
    "realize 0x6 --minimize errors",
    "realize parity:24",
    "width 0x6",
    "synthesize 0x6",
    "count 3-1",
    "count 2-1 --fan-in 1",
    "functions 2-1 --fan-in 1 --missing",
    "vcdim 2-1",
    "bounds 20-10-1",
    "compare 20-10-1 30-1",
    "prove x^2>=0",
    "prove x>0",
    "maximize x*(1-x) --over x",
]


def test_only_the_call_to_the_checker_names_the_basis():
    """Elsewhere the word may be compared with, or be listed in a type, and nothing more."""
    makers = []
    for folder in "models", "solver", "proofs", "workbench":
        for path in (ROOT / folder).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            readers = (n for n in nodes if isinstance(n, ast.Compare | ast.Subscript))
            read = {part for node in readers for part in ast.walk(node)}
            words = (n for n in nodes if isinstance(n, ast.Constant) and n.value == "certified")
            makers += [path.relative_to(ROOT).as_posix() for word in words if word not in read]
    assert makers == ["proofs/answers/certify.py"]


@pytest.mark.parametrize("line", QUESTIONS)
def test_no_answer_comes_if_the_checker_objects(cli, monkeypatch, line):
    monkeypatch.setattr(certify, "check_steps", lambda *_: Report({}, "", (), "an objection"))
    run = cli(*line.split())
    assert (run.status, run.out) == (70, "")
    assert "an objection" in run.err


@pytest.mark.parametrize(
    "command",
    [
        "bounds",
        "compare",
        "count",
        "gadget",
        "realize",
        "regions",
        "storage",
        "synthesize",
        "vcdim",
        "verify",
        "width",
    ],
)
def test_the_result_for_an_unread_input_is_an_ordinary_one(command):
    kind = inspect.signature(getattr(threshcap, command)).return_annotation
    result = kind(verdict="unknown", basis=None, reason="no time")
    assert (str(result), result.to_json()["reason"]) == ("unknown: no time", "no time")
    assert len(getattr(result, "witnesses", ())) == 0
    assert kind.__name__ in repr(result)


def test_results_pickle(tmp_path):
    realized = threshcap.realize("0x6", cert=(path := Path(tmp_path, "c")))
    results = [
        realized,
        threshcap.verify(path),
        threshcap.census(2),
        threshcap.width("0x6"),
        threshcap.count("2-1"),
        threshcap.compare("2-1", "9-3-1"),
        threshcap.vcdim("2-1"),
        threshcap.prove("x^2 >= 0"),
    ]
    copies = pickle.loads(pickle.dumps(results))
    assert [each.to_json() for each in copies] == [each.to_json() for each in results]
    assert list(copies[2].classes()) == list(results[2].classes())


def test_overlapping_limits_on_blas_are_all_lifted(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    threshcap.realize("0x8", jobs=1)
    with threadpool_limits(2):
        before, first, second = threads(), blas_limited(1), blas_limited(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before
