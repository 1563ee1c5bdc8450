"""A long run says how it goes, and stops well. Each test waits for output, never for the clock."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import threshcap

PROGRAM = [sys.executable, "-m", "threshcap"]


def start(line, folder, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | streams
    return subprocess.Popen(
        [*PROGRAM, *line.split()], cwd=folder, start_new_session=True, **streams
    )


@pytest.mark.parametrize("engine", ["auto", "milp"])
def test_the_input_comes_at_once_and_ctrl_c_leaves_nothing_behind(engine, tmp_path):
    process = start(f"realize parity:11 --arch 11-7-1 --engine {engine} --cert c", tmp_path)
    assert process.stdout.readline().startswith("input: 2,048 points")
    process.send_signal(signal.SIGINT)
    out, err = process.stdout.read(), process.stderr.read()
    assert (out, process.wait()) == ("unknown: the run was interrupted\n", 130)
    assert err.endswith("threshcap: interrupted\n")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_ctrl_c_gives_the_best_so_far(tmp_path):
    process = start("width parity:10 --jobs 1 --export best.json", tmp_path)
    assert any(" to 10" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    out = process.stdout.read()
    assert (out.count("input:"), " to 10" in out, process.wait()) == (1, True, 130)
    assert threshcap.verify(tmp_path / "best.json", against="parity:10")


def test_a_terminal_shows_a_bar(tmp_path):
    reader, writer = pty.openpty()
    process = start(
        "count 10-1 --jobs 1 --checkpoint saved",
        tmp_path,
        stderr=writer,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(writer)
    shown = b""
    with suppress(OSError), open(reader, "rb", buffering=0) as terminal:
        while b"%" not in shown:
            shown += terminal.read(1000)
        process.send_signal(signal.SIGINT)
        terminal.read()
    assert b"counting" in shown
    assert process.wait() == 130


def test_sigterm_during_the_check_leaves_no_draft(tmp_path):
    program = """
import os, signal, sys
from threshcap.cli.main import run
from threshcap.proofs.answers import certify

def check_for_ever(*_):
    assert os.listdir()
    os.kill(os.getpid(), signal.SIGTERM)
    signal.pause()

certify.check_on_cores = check_for_ever
sys.argv[1:] = ["realize", "0x6", "--cert", "c"]
run()
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (143, [])
