"""Checkpoints, parts, clusters and estimates."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
import warnings

import numpy as np
import pytest
from distributed import Client, LocalCluster

from support import REFERENCE, TESTS, VALUES, brute
from threshcap import InputError, census, count, regions
from threshcap.models.base.deadline import Deadline
from threshcap.solver.counting.neuron import cube
from threshcap.solver.runtime import checkpoint, workers
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

EIGHT = VALUES["cube"]["8"]
SPARSE = REFERENCE / "sets" / "sub64_H7.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def recorded(folder):
    lines = [line for content in contents(folder).values() for line in content.splitlines()]
    return [line for line in lines if b'"shard"' in line]


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, processes=True, **options) as local:
        yield local


@pytest.mark.parametrize(
    "ask",
    [
        lambda **job: count("8-1", **job).count,
        lambda **job: count("5-2-1", **job).count,
        lambda **job: count(on=REFERENCE / "sets" / "sub32_H6.csv", **job).count,
        lambda **job: regions(brute.cube(7)[1:], **job).count,
        lambda **job: dict(census(4, **job).widths),
    ],
    ids=["cube", "composing", "restrictions", "flats", "covering"],
)
def test_every_kind_of_stage(ask, tmp_path, cluster):
    expected = ask()
    assert ask(checkpoint=tmp_path, scheduler=cluster.scheduler_address) == expected
    saved = contents(tmp_path)
    assert recorded(tmp_path)
    assert ask(checkpoint=tmp_path) == expected
    assert contents(tmp_path) == saved


def test_a_stored_checkpoint_resumes(tmp_path):
    for name, ask, expected in [
        ("cube", lambda **job: count("8-1", **job), EIGHT),
        ("set", lambda **job: count(on=SPARSE, **job), VALUES["sets"][SPARSE.name]),
        ("network", lambda **job: count("4-3-1", **job), VALUES["networks"]["4-3-1"]),
    ]:
        folder = shutil.copytree(TESTS / "samples" / f"v1-checkpoint-{name}", tmp_path / name)
        assert ask(checkpoint=folder).count == expected
        assert len(set(recorded(folder))) == len(recorded(folder))


def test_parts_merge_by_copying(cli, tmp_path):
    for part in 1, 2, 3:
        run = cli("count", "8-1", "--checkpoint", part, "--part", f"{part}/3")
        assert (run.status, "shards are saved" in run.out) == (3, True)
        shutil.copytree(tmp_path / str(part), tmp_path / "all", dirs_exist_ok=True)
    saved = contents(tmp_path / "all")
    assert cli("count", "8-1", "--checkpoint", "all", "--json").json["count"] == str(EIGHT)
    assert contents(tmp_path / "all") == saved


def test_shards_recorded_twice_count_once(tmp_path):
    count("8-1", checkpoint=tmp_path)
    shutil.copy(next(tmp_path.iterdir()), tmp_path / "again.shards")
    assert count("8-1", checkpoint=tmp_path).count == EIGHT


def test_a_file_torn_or_damaged_anywhere(tmp_path):
    count("7-1", checkpoint=tmp_path / "whole")
    (content,) = contents(tmp_path / "whole").values()
    for place in range(0, len(content), len(content) // 15):
        for damaged in content[:place], content[:place] + b"7" + content[place + 1 :]:
            shutil.rmtree(tmp_path / "torn", ignore_errors=True)
            (tmp_path / "torn").mkdir()
            (tmp_path / "torn" / "a.shards").write_bytes(damaged)
            assert count("7-1", checkpoint=tmp_path / "torn").count == VALUES["cube"]["7"]


def test_a_full_disk(tmp_path, monkeypatch):
    room, write = [1500], os.write

    def until_full(file, content):
        if not room[0]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        size = write(file, content[: room[0]])
        room[0] -= size
        return size

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.os, "write", until_full)
        with pytest.raises(InputError, match="No space left"):
            count("8-1", checkpoint=tmp_path)
    assert recorded(tmp_path)
    assert count("8-1", checkpoint=tmp_path).count == EIGHT


def test_killed_interrupted_and_timed_out(cli, tmp_path, checks_allowed):
    question = ["count", "--on", str(SPARSE), "--checkpoint", str(tmp_path / "d"), "--jobs", "1"]
    (tmp_path / "d").mkdir()
    for stop in signal.SIGKILL, signal.SIGINT:
        before = len(recorded(tmp_path / "d"))
        process = subprocess.Popen([sys.executable, "-m", "threshcap", *question])
        while len(recorded(tmp_path / "d")) < before + 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() in (-signal.SIGKILL, 130)
    assert cli(*question, "--time-limit", checks_allowed(2)).status == 3
    assert cli(*question, "--json").json["count"] == str(VALUES["sets"][SPARSE.name])
    assert len(set(recorded(tmp_path / "d"))) == len(recorded(tmp_path / "d"))


def test_a_foreign_checkpoint_is_refused_and_untouched(cli, tmp_path, monkeypatch):
    cli("count", "8-1", "--checkpoint", "d", "--part", "1/2")
    saved = contents(tmp_path / "d")
    assert "another question" in cli("count", "7-1", "--checkpoint", "d").refusal
    assert "another question" in cli("census", 3, "--checkpoint", "d").refusal
    monkeypatch.setattr(cube, "_OPEN_SHARE_OF_A_SHARD", 0.1)
    assert "in another way" in cli("count", "8-1", "--checkpoint", "d").refusal
    assert contents(tmp_path / "d") == saved


def test_outcomes_that_disagree_are_refused(tmp_path):
    folders = [checkpoint.Checkpoint(tmp_path, {}) for _ in range(2)]
    for value, folder in enumerate(folders):
        Workers(1, Deadline(), checkpoint=folder).all(Stage("s", 1, lambda *_, v=value: [v], ()))
        folder.close()
    with pytest.raises(InputError, match="two outcomes"):
        checkpoint.Checkpoint(tmp_path, {})


def test_a_lost_worker(cluster, tmp_path):
    def square(shard, stop):
        if shard == 7 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return [shard * shard]

    with Client(cluster) as client:
        workers = Workers(1, Deadline(), client=client)
        assert workers.all(Stage("s", 30, square, ())) == [[k * k] for k in range(30)]
        assert (tmp_path / "died").exists()
        assert count("7-1", scheduler=client).count == VALUES["cube"]["7"]
        assert client.status == "running"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--part 1/2", "needs --checkpoint"),
        ("--checkpoint d --part 3/2", "I/K"),
        ("--checkpoint d --estimate", "--estimate"),
        ("--checkpoint file", "cannot be used"),
        ("--scheduler nonsense://x", "--scheduler"),
    ],
)
def test_bad_options(cli, tmp_path, options, cause):
    (tmp_path / "file").touch()
    assert cause in cli("count", "5-1", *options.split()).refusal


def test_an_estimate_scales_up_its_sample(monkeypatch):
    monkeypatch.setattr(workers, "_SAMPLING_SECONDS", 60)
    estimator = workers.Estimator()
    stage = Stage("s", 5, lambda *_: [], (), lambda generator, _: generator.uniform(0, 200))
    with pytest.raises(workers.Sampled):
        Workers(1, Deadline(), estimator=estimator).all(stage)
    seconds, error = estimator.cost()
    assert 0 < abs(seconds - 100) < 4 * error < 10


@pytest.mark.parametrize("question", [["count", "10-1"], ["census", 5], ["count", "--on", "t.csv"]])
def test_estimates(cli, monkeypatch, tmp_path, question):
    monkeypatch.setattr(workers, "_SAMPLING_SECONDS", 0.5)
    np.savetxt(tmp_path / "t.csv", np.random.default_rng(0).integers(99, size=(300, 6)), "%d", ",")
    run = cli(*question, "--estimate", "--json")
    assert (run.status, run.json["verdict"], run.json.get("count")) == (0, "unknown", None)
    assert run.json["core_hours"] > 0 < run.json["core_hours_error"]


@pytest.mark.parametrize("question", ["count 10-5-1 --sample", "realize parity:9 --arch 9-8-1"])
def test_an_estimate_that_is_cut_off_is_a_lower_end(cli, monkeypatch, question):
    with_budget = Deadline.with_budget

    def after_some_checks(deadline, amount, reason, *meter):
        if "sampled" in reason:
            amount, meter = 5, [itertools.count().__next__]
        return with_budget(deadline, amount, reason, *meter)

    monkeypatch.setattr(Deadline, "with_budget", after_some_checks)
    run = cli(*question.split(), "--estimate")
    assert (run.status, "estimate: at least" in run.out) == (0, True)


def test_a_short_count_is_simply_done(cli):
    assert "computes 94572 functions" in cli("count", "5-1", "--estimate").out


def test_every_task_checks_its_workers_version(cluster):
    def pretend(release):
        import importlib.metadata as metadata

        real = getattr(metadata.version, "real", metadata.version)
        metadata.version = lambda name: release if release and name == "threshcap" else real(name)
        metadata.version.real = real

    with Client(cluster) as client:
        client.wait_for_workers(2)
        for address in client.nthreads():
            client.run(pretend, "0.0.1", workers=[address])
            with pytest.raises(InputError, match=r"a worker has threshcap 0\.0\.1"):
                count("8-1", scheduler=client)
            client.run(pretend, None)


def test_a_scheduler_without_workers_is_named(checks_allowed):
    options = {"dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with LocalCluster(n_workers=0, **options) as empty, pytest.warns(match="has no workers"):
        result = count("5-1", scheduler=empty.scheduler_address, time_limit=checks_allowed(60))
    assert result.verdict == "unknown"
    assert "has no workers" in result.reason


@pytest.mark.slow
def test_a_scheduler_needs_no_threshcap():
    program = """
import sys, time
sys.modules["threshcap"] = None
from distributed import LocalCluster
with LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", host="127.0.0.1") as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as scheduler:
        address = scheduler.stdout.readline().strip()
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        with subprocess.Popen([*command, "--no-dashboard", "--host", "127.0.0.1"]) as worker:
            try:
                with warnings.catch_warnings(action="ignore"):  # The worker may be late.
                    result = count("7-1", scheduler=address, time_limit=120)
            finally:
                worker.kill()
    assert result.count == VALUES["cube"]["7"]
