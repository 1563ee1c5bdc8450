"""The reference is current and complete."""

import inspect
import re
import runpy

import pytest
import typer

import threshcap
from support import ROOT
from threshcap.cli.app import build_app

PAGE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### (.*)\n((?:(?!##).*\n)*)", PAGE, re.M))


@pytest.mark.parametrize("columns", ["40", "200"])
def test_the_page_is_current(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["reference"]() == PAGE, "run `make reference`"


def test_every_option_in_the_help_is_there(cli):
    for command in typer.main.get_command(build_app()).commands:
        options = set(re.findall(r"--[a-z-]*[a-z]\b(?!-)", cli(command, "--help").out)) - {"--help"}
        assert options
        assert options <= set(re.findall(r"--[a-z-]+", SECTIONS[f"threshcap {command}"]))


INTERNAL = {"activations", "fires", "parameters", "renumbered"}


def test_every_public_name_is_there_with_its_arguments_or_members():
    for name in threshcap.__all__:
        thing = getattr(threshcap, name)
        if inspect.isclass(thing):
            section = SECTIONS[name] + SECTIONS["Result"]
            expected = {*vars(thing), *inspect.get_annotations(thing)}
        else:
            section, expected = SECTIONS[f"{name}()"], inspect.signature(thing).parameters
        public = {word for word in expected if not word.startswith("_")} - INTERNAL
        assert public <= set(re.findall(r"\w+", section)), name


def test_links_of_the_guide_for_contributors_lead_somewhere():
    targets = re.findall(r"\]\((.*?)\)", (ROOT / "CONTRIBUTING.md").read_text())
    assert targets
    assert [target for target in targets if not (ROOT / target).exists()] == []
