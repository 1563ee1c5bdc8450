"""The public surface can only grow: every line of a release's list must still hold.

A line states one fact about a name, a parameter, a member, a flag or a JSON key. To pin a new
release, run this file in an empty folder and save its new lines beside the other lists.
"""

import contextlib
import inspect
import io
import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer

import threshcap
from threshcap.cli.app import build_app
from threshcap.cli.main import main

COMMANDS = """
realize 0xe8 --minimize weights
realize 0x6 --minimize errors
realize 0x6 --degree 2
realize 0x6 --arch 2-1-1 --skip
realize 0x6 --arch 2-2-1 --hidden relu
realize parity:3 --arch 3-2-1 --cert c.jsonl
realize 0x6 --arch 2-2-1 --time-limit 0
verify c.jsonl --against parity:3
width 0x6 --weights ternary
width clash.csv
count 2-1 --weights sign
count --on clash.csv
count 4-1 --estimate
census 2 --list
regions lines.csv --affine
gadget multiplex 0x8 0xe
gadget strong-stack 8-16-16-1
bounds 20-10-5-1
bounds --on clash.csv
compare 100-200-1 100-10-10-1
optimize --nodes 30
prove "x^2 + 1 >= 2*x"
prove "x^2 > 0"
paper 11.3 4.4
synthesize parity:3
vcdim 2-1
storage 3-1 --points 4 --trials 2
count 3-1 --sample
maximize x*(1-x) --over x
"""
INTERNAL = {"activations", "fires", "parameters", "count", "index"}  # The last two are tuple's.


def parameter_facts(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(parameters):
        kind = "by keyword" if each.kind == each.KEYWORD_ONLY else f"{each.kind.name} {place}"
        yield f"{name}({each.name}) {kind}"
        if each.default is not each.empty:
            yield f"{name}({each.name}) default {each.default!r}"
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = sum(p.default is p.empty and p.kind not in variadic for p in parameters)
    yield from (f"{name}() needs at most {most}" for most in range(required, 5))


def member_facts(value):
    """The members of a result, and of all that it holds."""
    cls = type(value)
    if isinstance(value, tuple | list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from member_facts(item)
    if not cls.__module__.startswith("threshcap") or cls.__name__ == "Architecture":
        return
    for name in dir(value):
        is_result_count = name == "count" and not isinstance(value, tuple)
        if name.startswith("_") or (name in INTERNAL and not is_result_count):
            continue
        yield f"{cls.__name__}.{name}"
        try:
            member = getattr(value, name, None)
        except threshcap.InputError:  # A circuit has no layers.
            continue
        if inspect.isroutine(member):
            yield from parameter_facts(f"{cls.__name__}.{name}", member)
        else:
            yield from member_facts(member)


def python_facts():
    for name in threshcap.__all__:
        thing = getattr(threshcap, name)
        yield f"threshcap.{name}"
        if not inspect.isclass(thing) or name in ("Induction", "Unit"):
            yield from parameter_facts(name, thing)
        elif issubclass(thing, Exception):
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:])
    census = threshcap.census(2)
    yield from member_facts(
        [
            threshcap.realize("0x6"),
            threshcap.width("0x6"),
            threshcap.count("2-1"),
            census,
            list(census.classes()),
            threshcap.regions([[1, 0]]),
            threshcap.gadget("and"),
            threshcap.compare("2-1", "3-1"),
            threshcap.optimize(nodes=30),
            threshcap.prove("x^2 >= 0"),
            threshcap.paper("11.3"),
            threshcap.synthesize("0x8"),
            threshcap.vcdim("2-1"),
            threshcap.storage("3-1", points=[4], trials=2),
            threshcap.maximize("x*(1-x)", over="x"),
            threshcap.verify("c.jsonl"),
        ]
    )


def choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for part in get_args(annotation) for choice in choices(part)]


def flag_facts():
    for name, command in typer.main.get_command(build_app()).commands.items():
        hints = get_type_hints(command.callback)
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield from (f"{name} argument {place}" for place in range(len(arguments)))
        required = sum(each.required for each in command.params)
        yield from (f"{name} needs at most {most}" for most in range(required, 2))
        for option in (each for each in command.params if each not in arguments):
            for flag in (*option.opts, *option.secondary_opts):
                yield f"{name} {flag} {'is a switch' if option.is_flag else 'takes a value'}"
                yield f"{name} {flag} default {option.default!r}"
                if option.multiple:
                    yield f"{name} {flag} repeats"
                yield from (f"{name} {flag} {choice}" for choice in choices(hints[option.name]))


def key_facts(path, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_facts(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from key_facts(f"{path}[]", item)
    elif value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield f"{path} is {kind}"


def json_facts():
    Path("clash.csv").write_text("1,0\n1,1\n")
    Path("lines.csv").write_text("1,0,1\n0,1,1\n")
    for command in COMMANDS.strip().splitlines():
        with contextlib.redirect_stdout(io.StringIO()) as out:
            status = main([*shlex.split(command), "--json"])
        yield f"{command}: status {status}"
        yield from key_facts(f"{command.split()[0]} --json ", json.loads(out.getvalue()))


def surface():
    return {*json_facts(), *python_facts(), *flag_facts()}


def test_every_released_fact_still_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lists = list((Path(__file__).parents[1] / "reference").glob("surface-*.txt"))
    released = {line for path in lists for line in path.read_text().splitlines()}
    assert len(released) > 500
    assert sorted(released - surface()) == []


if __name__ == "__main__":
    print("\n".join(sorted(surface())))
