"""Write reference.md from the commands' help and the public API's source.

Signatures and docstrings come from the syntax tree, and help from its parts, because what Python
and typer print varies with their versions and with the terminal.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

import threshcap
from threshcap.api.results import Result
from threshcap.cli.app import build_app

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Reference

<!-- `make reference` writes this page. Edit the help or the docstring that it comes from. -->

Every command and every public name. [Inputs](guide/inputs.md)
says what `INPUT` and `data` may be."""
OPAQUE = {"Architecture"}  # Results hold these, but their members may change.
# Members that only the package itself uses.
INTERNAL = {"activations", "fires", "label_texts", "parameters", "renumbered", "report"}

Row = tuple[str, str]
Owners = dict[Row, str]  # The section in which a row first appeared.


def prose(text: str) -> str:
    """Keep formulas from reading as Markdown, outside code spans."""
    return re.sub(r"(`[^`]*`)|([*~]|<(?=\w))", lambda found: found[1] or f"\\{found[2]}", text)


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def link(title: str) -> str:
    anchor = re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
    return f"[{title.removeprefix('threshcap ')}](#{anchor})"


def table(heading: str, rows: Iterable[Row]) -> Iterator[str]:
    cells = [(f"`{name}`", prose(" ".join(meaning.split()))) for name, meaning in rows]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
    if lines:
        yield "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def arguments_table(title: str, rows: list[Row], owners: Owners) -> Iterator[str]:
    """Explain each argument once, and point back to it from later sections."""
    borrowed: dict[str, list[str]] = {}
    for row in rows:
        borrowed.setdefault(owners.setdefault(row, title), []).append(f"`{row[0]}`")
    borrowed.pop(title, None)
    yield from table("Argument", (row for row in rows if owners[row] == title))
    for owner, names in borrowed.items():
        yield f"As for {link(owner)}: {', '.join(names)}."


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def parameter_row(parameter: Any, annotation: Any) -> Row:
    value = parameter.metavar or "|".join(choices(annotation))
    meaning = parameter.help or ""
    if parameter.param_type_name == "argument":
        return value or parameter.name.upper(), meaning
    default = parameter.default
    if default is True:
        default = parameter.opts[0]
    if default is not None and default is not False:
        meaning += f" Default: `{default}`."
    return f"{' / '.join(parameter.opts + parameter.secondary_opts)} {value}".strip(), meaning


def command_section(title: str, command: Any, owners: Owners) -> Iterator[str]:
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if not paragraph.startswith("\b"):
            yield prose(paragraph)
            continue
        caption, _, body = paragraph.removeprefix("\b\n").partition("\n")
        if caption.startswith("Example"):
            yield fenced("sh", textwrap.dedent(body))
        else:
            yield fenced("text", f"{caption}\n{body}")
    hints = get_type_hints(command.callback)
    rows = [parameter_row(each, hints[each.name]) for each in command.params if not each.hidden]
    yield from arguments_table(title, rows, owners)


@cache
def definition(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def public_signature(function: Any) -> str:
    """As `signature`, with the shared options spelled out."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return f"{function.__name__}{bare} -> {ast.unparse(definition(function).returns)}"


def signature(function: ast.FunctionDef) -> str:
    """Names, defaults and the result. The docstring says what each argument may be."""
    arguments = ast.parse(ast.unparse(function)).body[0].args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    listed = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(arguments))
    return f"{function.name}({listed}) -> {ast.unparse(function.returns)}"


def docstring_of(thing: Any) -> str:
    """A class without a docstring would give its generated or inherited one."""
    if inspect.isclass(thing):
        return ast.get_docstring(definition(thing)) or ""
    return inspect.getdoc(thing) or ""


def docstring_section(title: str, thing: Any, owners: Owners) -> Iterator[str]:
    for paragraph in filter(None, docstring_of(thing).split("\n\n")):
        caption, _, body = paragraph.partition("\n")
        entries = re.findall(r"^    (\S.*?): (.*(?:\n {5,}.*)*)", body, re.M)
        if caption == "Args:":
            yield from arguments_table(title, entries, owners)
        elif caption == "Raises:":
            for error, when in entries:
                yield prose(" ".join(f"Raises `{error}` {when[0].lower()}{when[1:]}".split()))
        elif caption.startswith(">>>"):
            yield fenced("python", paragraph)  # Not pycon: the tests run it as a docstring.
        else:
            yield prose(paragraph)


def spelled_out(annotation: ast.expr, cls: type) -> str:
    """The type as it is written, but with the values of an alias such as `Verdict`."""
    scope = vars(inspect.getmodule(cls))

    def values(name: re.Match[str]) -> str:
        return " | ".join(map(repr, choices(scope.get(name[0])))) or name[0]

    return re.sub(r"\w+", values, ast.unparse(annotation))


def members(cls: type) -> tuple[list[str], list[Row]]:
    """The public attributes, and the methods and properties with what their docstrings say."""
    attributes, described = [], []
    for node in definition(cls).body:
        if isinstance(node, ast.AnnAssign):
            attributes.append(f"{ast.unparse(node.target)}: {spelled_out(node.annotation, cls)}")
        elif (
            isinstance(node, ast.FunctionDef) and node.name[0] != "_" and node.name not in INTERNAL
        ):
            meaning = (ast.get_docstring(node) or "").partition(">>>")[0]
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            is_static = "staticmethod" in decorators or "classmethod" in decorators
            if "property" in decorators:
                name = f"{node.name}: {spelled_out(node.returns, cls)}"
            else:
                name = f"{cls.__name__}." * is_static + signature(node)
            if meaning:
                described.append((name, meaning))
            elif not is_static and not any(hasattr(base, node.name) for base in cls.__bases__):
                attributes.append(name)
    return [
        name for name in attributes if name[0] != "_" and name.partition(":")[0] not in INTERNAL
    ], described


def related(cls: type) -> Iterator[type]:
    """The project's classes that this one extends, or that its members give."""
    attributes, described = members(cls)
    names = re.findall(r"\w+", " ".join([*attributes, *(name for name, _ in described)]))
    scope = vars(inspect.getmodule(cls))
    for other in (*cls.__bases__, *(scope.get(name) for name in names if name not in OPAQUE)):
        if inspect.isclass(other) and other.__module__.startswith("threshcap."):
            yield other


def python_section(title: str, thing: Any, owners: Owners) -> Iterator[str]:
    node = definition(thing)
    if not inspect.isclass(thing):
        lines = textwrap.fill(
            public_signature(thing).replace(" -> ", "\0"), 92, subsequent_indent="    "
        )
        yield fenced("python", lines.replace("\0", " -> "))  # The arrow never ends a line.
        yield from docstring_section(title, thing, owners)
        return
    attributes, described = members(thing)
    bases = ", ".join(map(ast.unparse, node.bases))
    head = f"class {title}({bases})" if bases else f"class {title}"
    yield fenced("python", "\n    ".join([head, *attributes]))
    yield from docstring_section(title, thing, owners)
    yield from table("Member", described)


def chapters() -> Iterator[tuple[str, list[str], dict[str, Any], Any]]:
    """Each chapter's name, opening, entries by title, and the function that writes an entry."""
    program = typer.main.get_command(build_app())
    commands = {f"threshcap {name}": command for name, command in program.commands.items()}
    opening = [*command_section("threshcap", program, {}), "Every command takes `-h` or `--help`."]
    yield "Commands", opening, commands, command_section

    names = dict.fromkeys([*program.commands, *threshcap.__all__])
    public = [getattr(threshcap, name) for name in names]
    classes = list(filter(inspect.isclass, public))
    functions = {f"{each.__name__}()": each for each in public if each not in classes}
    yield "Functions", [], functions, python_section
    yield "Classes", [], {cls.__name__: cls for cls in classes}, python_section

    reached = [*classes, Result]
    for cls in reached:
        reached += [other for other in dict.fromkeys(related(cls)) if other not in reached]
    parts = {cls.__name__: cls for cls in reached if cls not in classes}
    opening = ["Results extend or hold these. They are not imported from `threshcap`."]
    yield "Parts of results", opening, parts, python_section


def reference() -> str:
    index, body = [], []
    for name, opening, entries, section in chapters():
        index.append(f"- **{name}:** {', '.join(map(link, entries))}")
        body += [f"## {name}", *opening]
        owners: Owners = {}
        for title, entry in entries.items():
            body += [f"### {title}", *section(title, entry, owners)]
    return "\n\n".join([INTRODUCTION, "\n".join(index), *body]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
