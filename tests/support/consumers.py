"""Other people's programs, which read what we export. `.ci/run` makes a missing one a failure."""

import importlib
import os
import shutil
import subprocess

import pytest

# The first names are awkward in some format, and the last three clash once they are cleaned.
AWKWARD_NAMES = ['=say "hi" \\N', "$x^2$ <b>&amp;", "wire", "温度\n\x01`a", "a b", "a_b", "a_b"]


def _missing(name):
    (pytest.fail if os.environ.get("THRESHCAP_REQUIRE_CONSUMERS") else pytest.skip)(f"no {name}")


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return _missing(name)


def run(program, *arguments, statuses=(0,)):
    if shutil.which(program) is None:
        _missing(program)
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode in statuses, done.stdout + done.stderr
    return done
