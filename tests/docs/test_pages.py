"""Every example in a docstring, the README and the docs runs, and prints what it shows.

In a `console` block, a line that begins with `$ ` is a command and the lines below it are its
output, in which `...` stands for any text. Each command must show some of its answer, and an
unknown as such. A `pycon` block is a doctest. The blocks of one page share a folder, which holds a
copy of `examples/`.
"""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
import subprocess

import pytest

import threshcap
from support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(threshcap.__path__, "threshcap.")]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(r"^```(console|pycon)\n(.*?)^```", page.read_text(), re.M | re.S)


def test_docstrings():
    modules = map(importlib.import_module, ["threshcap", *MODULES])
    failed, attempted = zip(*(doctest.testmod(m, optionflags=FLAGS) for m in modules), strict=True)
    assert sum(attempted) > 0
    assert sum(failed) == 0


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=name_of)
def test_page(page, cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for language, text in blocks(page):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
            continue
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            program, *arguments = shlex.split(command)
            if program == "threshcap":
                status, out, err = cli(*arguments)
                assert status in (0, 1, 2, 3), (command, err)
                assert re.search(r"\w", expected), f"$ {command}\nshows no answer; it gives\n{out}"
                assert status != 3 or "unknown" in expected, f"$ {command}\n{out}"
                shown = err if status == 2 else out
            else:
                shown = subprocess.check_output(command, shell=True, text=True)
            is_as_shown = doctest.OutputChecker().check_output(expected, shown, FLAGS)
            assert is_as_shown or not expected, f"$ {command}\n{shown}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
