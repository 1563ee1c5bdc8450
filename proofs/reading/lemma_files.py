"""Reading a file of named claims, one to a line: `name: claim  if  assumptions`."""

import os
import re
from dataclasses import replace
from typing import Any

from threshcap.models.base.errors import InputError, file_name, quoted, type_name
from threshcap.models.formats.files import content_of, statements, text_lines
from threshcap.proofs.reading.questions import StatedClaim, read_claim, without_integers
from threshcap.proofs.reading.texts import ClaimTexts, Definitions, blaming, split_arguments

__all__ = ["read_claims"]

MAX_BYTES = 2**20
MAX_CLAIMS = 1_000

_IF = re.compile(r"(?:,\s*+)?\bif\b", re.IGNORECASE)
_LET = re.compile(r"let\s++\w++\s*+(?:\([^()]*+\))?\s*+:?=[^:]*+")
_COMPARISON = re.compile(r"[\w)\]]\s*+(?:[<>=!]?=|[<>≤≥≠])\s*+[-+\w(.\N{MINUS SIGN}]")
_TAG = re.compile(r"</?[a-z]++>")
_VIA = re.compile(r"via\s++(.++)")
_INSTANCE = re.compile(r"(?P<name>[^<>=≤≥≠]+?)\s*+(?P<values>\(\s*+(?:\w++\s*+=(?!=).*)?\))?")


def read_claims(file: Any, integer: Any, definitions: Definitions) -> list[StatedClaim]:
    """Every claim of the file, each known to be readable. `integer` names integers for them all."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"--file takes the name of a file, not {type_name(file)}")
    source = "standard input" if file == "-" else file_name(file)
    with content_of(file, MAX_BYTES) as content:
        lines = text_lines(content)
    reader = _LemmaReader(ClaimTexts().names("--integer", integer), definitions)
    for number, text in statements(lines):
        place, line = f"{source}, line {number}", lines[number - 1].expandtabs()
        with blaming(place, (InputError,)):
            reader.take(text, len(line) - len(line.lstrip()), f"line {number}", place)
    if not reader.claims:
        raise InputError(f"{source} has no claim; write each as name: claim if assumptions")
    for name, place in reader.unused_integers.items():
        if any(name in {*s.claim.parameters} - s.claim.integers for s in reader.claims.values()):
            raise InputError(
                f"{place}: no later claim has {name}; to declare it for an earlier one, end that "
                f"claim's line with 'integer {name}'"
            )
    return list(reader.claims.values())


class _LemmaReader:
    def __init__(self, integers: list[str], definitions: Definitions) -> None:
        self.claims: dict[str, StatedClaim] = {}
        self.unused_integers: dict[str, str] = {}
        self._integers, self._definitions = integers, definitions
        # The last claim, while steps may follow it: its name, its indent and its arguments.
        self._open: tuple[str, int, dict[str, Any]] | None = None

    def take(self, line: str, indent: int, default_name: str, place: str) -> None:
        is_indented = self._open is not None and indent > self._open[1]
        if (step := _VIA.fullmatch(line)) and (is_indented or ":" not in line):
            self._add_step(step[1])
            return
        text, integers = without_integers(line)
        if is_indented and ":" not in text and not _LET.fullmatch(line):
            raise InputError(
                "an indented line seems to continue the claim above; put all of a claim on one "
                "line, or else remove the indent"
            )
        self._open = None
        if _LET.fullmatch(line):
            self._definitions.add(line)
        elif text:
            self._add_claim(text, integers, indent, default_name, place)
        else:
            self._integers += integers
            self.unused_integers |= dict.fromkeys(integers, place)

    def _add_claim(
        self, line: str, integers: list[str], indent: int, default_name: str, place: str
    ) -> None:
        name, _, text = line.rpartition(":")
        if _COMPARISON.search(_TAG.sub("", name)):  # It would go unchecked.
            raise InputError("a comparison stands before the last colon; give each claim a line")
        name = " ".join(name.split()) or default_name
        if name in self.claims:
            raise InputError(f"an earlier claim has the name {quoted(name)} too")
        if not name.isprintable():
            raise InputError(f"the name {quoted(name)} has a control character")
        if len(self.claims) == MAX_CLAIMS:
            raise InputError(f"the file is past the limit of {MAX_CLAIMS:,} claims")
        claim, *assumptions = map(str.strip, _IF.split(text))
        if len(assumptions) > 1:
            raise InputError("'if' can stand once in a line; join assumptions with commas")
        if assumptions == [""]:
            raise InputError("no assumption follows 'if'")
        arguments: dict[str, Any] = {"claim": claim, "assume": assumptions, "integer": integers}
        arguments |= {"definitions": self._definitions, "assume_place": "the assumptions"}
        arguments |= {"integer_if_used": list(self._integers)}
        self.claims[name] = stated = replace(read_claim(**arguments), name=name, place=place)
        self._open = name, indent, arguments
        for parameter in stated.claim.parameters:
            self.unused_integers.pop(parameter, None)

    def _add_step(self, text: str) -> None:
        if self._open is None:
            raise InputError("'via' must follow the claim that it helps to prove")
        name, _, arguments = self._open
        stated = self.claims[name]
        if match := _INSTANCE.fullmatch(text):
            step = {text: self._instance(" ".join(match["name"].split()), match["values"], name)}
        else:
            step = dict(read_claim(**arguments, via=text).via)
        self.claims[name] = replace(stated, via={**stated.via, **step})

    def _instance(self, name: str, listed: str | None, user: str) -> dict[str, Any]:
        """A variable of the lemma that gets no value keeps its name."""
        if name not in self.claims or name == user:
            raise InputError(f"no earlier claim has the name {quoted(name)}")
        lemma = self.claims[name].claim
        at, seen = {x: x for x in (*lemma.parameters, *lemma.sequences)}, set()
        texts = ClaimTexts(self._definitions, self.claims[user].claim.parameters)
        entries, end = split_arguments(listed or "()", 0)
        for variable, _, value in (entry.partition("=") for entry in entries if entry):
            if (variable := variable.strip()) not in at or variable in seen or (listed or "")[end:]:
                raise InputError(f"give a value once to each of {', '.join(at) or 'no variables'}")
            at[variable] = texts.expression(f"the value of {variable}", value.strip())
            seen.add(variable)
        return {"lemma": name, "at": at}
