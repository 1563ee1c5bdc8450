"""Local processes: they share the work, may be killed, and never outlive their parent."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections import deque
from functools import partial

import psutil
import pytest

from support import TESTS
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.proofs.answers import certify
from threshcap.solver.runtime import processes
from threshcap.solver.runtime.time_slices import finish

SHARDS = str(TESTS / "samples" / "shards.jsonl.gz")


def dying_once(marker):
    def run(*_):
        if not marker.exists():
            marker.touch()
            os._exit(1)
        return os.getpid()

    return run


def test_both_processes_work_and_a_killed_one_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_PROCESSES", 0)
    done = []

    def run_here(shard):
        """The first shard here outlasts some of the other process's."""
        while not done:
            yield time.sleep(0.01)
        return os.getpid()

    run, waiting = dying_once(tmp_path / "died"), deque(range(9))
    sharing = processes.run_in_processes(2, run, run_here, waiting, lambda *pair: done.append(pair))
    finish(sharing, Deadline())
    assert sorted(shard for shard, _ in done) == list(range(9))
    assert len({pid for _, pid in done}) == 2
    assert not psutil.pid_exists(done[0][1])


def test_work_that_always_kills_its_process_is_unknown(monkeypatch):
    monkeypatch.setattr(processes, "_MAX_RESTARTS", 1)
    with pytest.raises(Unfinished, match="killed again and again"):
        processes.call_apart(partial(os._exit, 1), Deadline())


def test_a_daemon_may_have_processes(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert processes.call_apart(os.getpid, Deadline()) != os.getpid()
    assert multiprocessing.current_process().daemon


def test_a_process_ends_with_its_parent():
    script = """
import os, time
from threshcap.models.base.process_pool import process_pool
with process_pool(1) as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    pool.submit(time.sleep, 600).result()
"""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **streams) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
        assert worker != parent.pid
        assert parent.stdout.read() == b""  # The worker holds the pipe open while it lives.


def test_shards_that_a_killed_checker_reserved_are_checked(monkeypatch):
    monkeypatch.setattr(certify, "_BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(certify, "_help", lambda *_: os._exit(1))
    monkeypatch.setattr(certify, "_reserves", lambda folder, shard: shard > 1)
    parts, check_part = [], certify._check_part
    monkeypatch.setattr(
        certify, "_check_part", lambda *a: parts.append(check_part(*a)) or parts[-1]
    )
    assert certify.check_on_cores(SHARDS, lambda: None, 2).fault is None
    assert parts[-1].checked == {0, 1}
