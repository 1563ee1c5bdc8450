"""Measuring CPU time, as a multiple of the C++ baseline's time just before and after."""

import json
import os
import signal
import subprocess
import time
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple


class Usage(NamedTuple):
    cpu: float
    wall: float
    mebibytes: int
    out: str


def run(*command) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"failed: {command}")
    cpu = usage.ru_utime + usage.ru_stime
    return Usage(cpu, time.perf_counter() - start, usage.ru_maxrss >> 10, out)


def cpu_of(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def capped(work, seconds):
    """The CPU time and result of `work` in a forked child; the cap and None if that stops it."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            os.write(writer, json.dumps(cpu_of(work)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGPROF:
        return seconds, None
    return json.loads(text)


class Baseline:
    """B is the CPU time of chambers.cpp on the 6-cube."""

    def __init__(self, scratch: Path):
        self.program, self._cube = scratch / "chambers", scratch / "cube6.csv"
        source = Path(__file__).with_name("chambers.cpp")
        subprocess.run(["g++", "-O2", "-std=c++17", "-o", self.program, source], check=True)
        self._cube.write_text("".join(",".join(x) + "\n" for x in product("01", repeat=6)))
        self.samples = [run(self.program, self._cube).cpu]

    def unit(self) -> float:
        """B for whatever ran since the last call."""
        self.samples.append(run(self.program, self._cube).cpu)
        return fmean(self.samples[-2:])
