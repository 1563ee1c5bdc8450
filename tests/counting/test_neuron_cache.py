"""The disk cache of compiled kernels."""

import importlib
import os
import sys

import numba
import pytest

from threshcap.solver.runtime import compiling
from threshcap.solver.runtime.compiling import on_compile

HEAD = "from threshcap.solver.runtime.compiling import inlined, kernel\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A kernel that inlines a function of a second file, which reads a constant of a third."""
    folder = tmp_path / "toy"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "constant.py").write_text("STEP = 1\n")
    (folder / "part.py").write_text(
        HEAD + "from toy.constant import STEP\n@inlined\ndef add(x): return x + STEP\n"
    )
    (folder / "whole.py").write_text(
        HEAD + "from toy.part import add\n@kernel\ndef run(x): return add(x)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return folder


def fresh_run():
    """What the kernel makes of 10 in a new process, and whether it had to be compiled."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
        del sys.modules[name]
    compiling._source.cache_clear()
    compiled = []
    with on_compile(lambda: compiled.append(True)):
        return importlib.import_module("toy.whole").run(10), bool(compiled)


def test_a_change_in_an_imported_file_is_noticed(package):
    assert [fresh_run(), fresh_run()] == [(11, True), (11, False)]
    before = (package / "constant.py").stat()
    (package / "constant.py").write_text("STEP = 2\n")
    os.utime(package / "constant.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [fresh_run(), fresh_run()] == [(12, True), (12, False)]


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:200], lambda old: old[:300] + b"\xff\x00" + old[302:]],
    ids=["empty", "cut", "altered"],
)
def test_a_damaged_file_is_compiled_again_and_mended(package, damage):
    fresh_run()
    (stored,) = (package.parent / "cache").rglob("*.nbc")
    stored.write_bytes(damage(stored.read_bytes()))
    assert [fresh_run(), fresh_run()] == [(11, True), (11, False)]


def test_a_file_that_cannot_be_read_or_written_is_not_fatal(package):
    fresh_run()
    (stored,) = (package.parent / "cache").rglob("*.nbc")
    stored.unlink()
    stored.mkdir()
    assert [fresh_run(), fresh_run()] == [(11, True), (11, True)]
