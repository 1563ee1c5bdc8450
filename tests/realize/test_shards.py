"""Searches in shards. The limits are lowered, so that small questions are split many times."""

import base64
import json
import multiprocessing
import shutil
import zlib

import pytest
from distributed import LocalCluster
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import TESTS, brute
from support.answers import BITS, assert_computes, columns, rows_of
from support.certificates import load
from threshcap import InputError, realize, synthesize, verify, width
from threshcap.proofs.answers.certify import EvidenceRejected
from threshcap.proofs.answers.job import Job
from threshcap.solver.runtime import workers
from threshcap.solver.sat import conquer, search

PARITY = {"arch": "4-3-1", "engine": "sat", "jobs": 1}
WITH_FIXTURE = settings(max_examples=15, suppress_health_check=list(HealthCheck))


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(search, "_CONFLICTS_BEFORE_SHARDS", 0)
    monkeypatch.setattr(search, "_CONFLICTS_BEFORE_SAVED_SHARDS", 0)
    monkeypatch.setattr(conquer, "_CONFLICTS_TO_PROBE", 5)
    monkeypatch.setattr(conquer, "_CONFLICTS_PER_SHARD", 30)


def nodes(folder):
    lines = [line for path in folder.iterdir() for line in path.read_bytes().splitlines()]
    return [tuple(json.loads(line[9:])["node"]) for line in lines if b'"node"' in line]


def shards_in(path):
    return sum(record.get("rule") == "shard" for record in load(path))


@pytest.mark.parametrize("widths", [(3, 2, 1), (2, 2, 3), (2, 2, 2, 2)])
@WITH_FIXTURE
@given(data=st.data())
def test_against_brute_force(widths, data):
    points = brute.cube(widths[0])
    labels = data.draw(columns(len(points), widths[-1]))
    result = realize(points, rows_of(labels), arch=widths, engine="sat", jobs=1)
    assert bool(result) == brute.fits(brute.layered_functions(widths), labels)
    if result:
        assert_computes(result, points, labels)


@WITH_FIXTURE
@given(columns(32, bits=BITS), st.sampled_from(["5-2-1", "5-3-1", "5-4-1"]))
def test_against_the_whole_formula(labels, arch):
    points = brute.cube(5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conquer, "_CONFLICTS_PER_SHARD", 1000)
        result = realize(points, rows_of(labels), arch=arch, engine="sat", jobs=1)
        patch.setattr(search, "_CONFLICTS_BEFORE_SHARDS", 10**9)
        assert result.verdict == realize(points, rows_of(labels), arch=arch, engine="sat").verdict


@pytest.mark.parametrize(
    "options",
    [{"weights": "ternary"}, {"fan_in": 2}, {"readout": "or"}, {"weights": "nonnegative"}],
)
@pytest.mark.parametrize("table", ["0x96", "0x1b", "0xe8"])
def test_units_that_learn_clauses_of_their_own(table, options, monkeypatch):
    in_shards = realize(table, arch="3-2-1", engine="sat", jobs=1, **options)
    monkeypatch.setattr(search, "_CONFLICTS_BEFORE_SHARDS", 10**9)
    assert in_shards.basis == "certified"
    assert in_shards.verdict == realize(table, arch="3-2-1", **options).verdict


@pytest.mark.parametrize(
    ("command", "source", "options", "least"),
    [
        (width, "parity:4", {}, 4),
        (synthesize, "0x96", {"fan_in": 2, "depth": 2}, None),
        (synthesize, "0xe8", {"fan_in": 2}, 4),
    ],
)
def test_least_sizes(command, source, options, least, tmp_path):
    cert, folder = tmp_path / "c.jsonl", tmp_path / "saved"
    assert command(source, jobs=1, cert=cert, checkpoint=folder, **options).upper == least
    assert shards_in(cert) > 1
    assert verify(cert, against=source).verdict == "yes"
    assert command(source, jobs=1, checkpoint=folder, **options).upper == least
    assert len(nodes(folder)) > 1


def test_a_torn_checkpoint_resumes(tmp_path):
    assert not realize("parity:4", checkpoint=tmp_path, **PARITY)
    everything, (path,) = nodes(tmp_path), tmp_path.iterdir()
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) // 2]) + lines[-1][:12])
    for _ in range(2):
        assert not realize("parity:4", checkpoint=tmp_path, **PARITY)
        assert sorted(nodes(tmp_path)) == sorted(everything)


def test_parts_merge(tmp_path):
    for part in 1, 2:
        result = realize("parity:4", checkpoint=tmp_path / str(part), part=f"{part}/2", **PARITY)
        assert (result.verdict, result.reason[:19]) == ("unknown", f"part {part} of 2 is done")
    assert set(nodes(tmp_path / "1")) & set(nodes(tmp_path / "2")) == {()}
    shutil.copytree(tmp_path / "2", tmp_path / "1", dirs_exist_ok=True)
    assert not realize("parity:4", checkpoint=tmp_path / "1", **PARITY)
    assert len(list((tmp_path / "1").iterdir())) == 2  # Nothing was left to compute.


def test_a_stored_checkpoint_resumes(tmp_path):
    shutil.copytree(TESTS / "samples" / "checkpoint-search", tmp_path, dirs_exist_ok=True)
    assert not realize("parity:4", checkpoint=tmp_path, **PARITY)
    assert len(list(tmp_path.iterdir())) == 1


def test_stored_shards_of_a_truth_table_are_not_solved_again(tmp_path):
    shutil.copytree(TESTS / "samples" / "v1-checkpoint-gates", tmp_path, dirs_exist_ok=True)
    stored = nodes(tmp_path)
    realize("parity:5", checkpoint=tmp_path, part="1/4", **PARITY | {"arch": "5-4-1"})
    assert len(stored) > 1
    assert nodes(tmp_path) == stored


def test_stored_shards_of_real_points_are_not_solved_again(tmp_path):
    shutil.copytree(TESTS / "samples" / "v1-checkpoint-points", tmp_path, dirs_exist_ok=True)
    points, labels = zip(*(((k, k * k % 101), k**3 % 7 % 2) for k in range(100)), strict=True)
    assert not realize(
        points, labels, columns=[1, 2], checkpoint=tmp_path, **PARITY | {"arch": "2-2-1"}
    )
    assert len(list(tmp_path.iterdir())) == 1


def test_a_forged_checkpoint_gives_no_answer(tmp_path):
    assert realize("0x1ee1", checkpoint=tmp_path, **PARITY)
    (path,) = tmp_path.iterdir()
    proof = zlib.compress(b'{"rule":"derive","clause":1,"literals":[],"hints":[]}\n')
    evidence = base64.b64encode(b"[[],[],{}]\n" + proof).decode()
    text = json.dumps({"node": [], "evidence": evidence}).encode()
    kept = path.read_bytes().splitlines(keepends=True)[:2]
    path.write_bytes(b"".join(kept) + b"%08x %b\n" % (zlib.crc32(text), text))
    with pytest.raises(EvidenceRejected):
        realize("0x1ee1", checkpoint=tmp_path, **PARITY)


@pytest.mark.parametrize(("source", "arch"), [("0x6997", "4-3-1"), ("parity:4", "4-2-1")])
def test_a_checkpoint_belongs_to_one_question(source, arch):
    with pytest.raises(InputError, match="another question"):
        realize(source, arch=arch, checkpoint=TESTS / "samples" / "checkpoint-search")


def test_processes(tmp_path):
    assert not realize("parity:4", arch="4-3-1", engine="sat", jobs=2, cert=tmp_path / "c.jsonl")
    assert shards_in(tmp_path / "c.jsonl")


def test_a_cluster(tmp_path):
    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        assert not realize("parity:4", scheduler=address, checkpoint=tmp_path, **PARITY)
    assert len(nodes(tmp_path)) > 1


def test_a_worker_of_a_pool_starts_no_processes(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert Job().cores == Job(jobs=2).cores == 1


@pytest.mark.parametrize("command", [["realize", "--arch", "4-3-1"], ["width"], ["synthesize"]])
def test_estimates(command, cli, monkeypatch):
    monkeypatch.setattr(workers, "_SAMPLING_SECONDS", 0)
    run = cli(*command, "parity:4", "--estimate", "--json")
    assert (run.status, run.json["verdict"]) == (0, "unknown")
    assert 0 < run.json["core_hours"] < 0.1


def test_a_formula_too_large_to_split(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_MAX_SHARDED_CLAUSES", 10)
    assert "cannot be estimated" in realize("parity:4", estimate=True, **PARITY).reason
    with pytest.warns(match="nothing is saved"):
        assert not realize("parity:4", checkpoint=tmp_path, **PARITY)


@pytest.mark.parametrize(
    "obstacle",
    [("--minimize", "errors"), ("--hidden", "relu"), ("--engine", "milp"), ("--export", "f.cnf")],
)
def test_what_has_no_shards_says_so(obstacle, cli):
    run = cli("realize", "parity:3", "--arch", "3-2-1", "--checkpoint", "saved", *obstacle)
    assert "takes no --checkpoint" in run.refusal
