"""Reading a file of named claims, one to a line: `name: claim  if  assumptions`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from threshcap.api.prove_arguments import ClaimTexts, blaming, variable_names
from threshcap.models.base.errors import InputError, file_name, quoted, type_name
from threshcap.models.formats.text_files import content_of, statements, text_lines
from threshcap.proofs.checker.inequality.claim import Claim

__all__ = ["NamedClaim", "read_claims"]

MAX_BYTES = 2**20
MAX_CLAIMS = 1_000

_IF = re.compile(r"(?:,\s*+)?\bif\b", re.IGNORECASE)
# At the end of a line, or as the whole of it.
_INTEGERS = re.compile(r"\bintegers?(?:\s*+:|\s)([\w\s,]++)$", re.IGNORECASE)
_CLAIM_IN_NAME = re.compile(r"^[^:]*+:.*[<>=≤≥≠]")
_JOINT = re.compile(r"(?:[,;]|\b(?:and|if|for))$", re.IGNORECASE)


class NamedClaim(NamedTuple):
    """A line of the file. `record` is the claim of its certificate, without a verdict."""

    name: str
    record: dict[str, Any]
    place: str

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give an `InputError` in the block the place of this claim."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def read_claims(file: Any, integer: Any) -> list[NamedClaim]:
    """Every claim of the file, each known to be readable. `integer` names integers for them all."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"--file takes the name of a file, not {type_name(file)}")
    source = "standard input" if file == "-" else file_name(file)
    with content_of(file, MAX_BYTES) as content:
        lines = list(statements(text_lines(content)))
    claims: dict[str, NamedClaim] = {}
    shared = set(ClaimTexts().names("--integer", integer))
    for number, line in lines:
        claim = NamedClaim(f"line {number}", {}, f"{source}, line {number}")
        with claim.blamed():
            text, integers = _without_integers(line)
            if not text:
                shared.update(integers)
                continue
            name, _, text = text.rpartition(":")
            if _CLAIM_IN_NAME.search(name):  # It would go unchecked.
                raise InputError("a claim stands before the last colon; give each claim a line")
            name = " ".join(name.split()) or claim.name
            if name in claims:
                raise InputError(f"an earlier claim has the name {quoted(name)} too")
            if not name.isprintable():
                raise InputError(f"the name {quoted(name)} has a control character")
            if len(claims) == MAX_CLAIMS:
                raise InputError(f"the file is past the limit of {MAX_CLAIMS:,} claims")
            claims[name] = claim._replace(name=name, record=_record(text, integers, shared))
    if not claims:
        raise InputError(f"{source} has no claim; write each as name: claim if assumptions")
    return list(claims.values())


def _without_integers(line: str) -> tuple[str, list[str]]:
    """The line without a closing `integer n, m`, and those names."""
    if not (match := _INTEGERS.search(line)):
        return line, []
    rest = _JOINT.sub("", line[: match.start()].rstrip()).strip()
    return rest, ClaimTexts().names("integer", match[1])


def _record(text: str, integers: list[str], shared: set[str]) -> dict[str, Any]:
    claim, *assumptions = map(str.strip, _IF.split(text))
    if len(assumptions) > 1:
        raise InputError("'if' can stand once in a line; join assumptions with commas")
    if assumptions == [""]:
        raise InputError("no assumption follows 'if'")
    record, _ = ClaimTexts(assume_place="the assumptions").record(
        claim, assumptions, integers, None
    )
    used = shared & variable_names([claim, *assumptions])
    record["integer"] = sorted({*record["integer"], *used})
    with blaming("the claim"):
        Claim(record)
    return record
