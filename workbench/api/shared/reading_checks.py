"""The wrapper around every public function that has a time limit, and so may read an input.

If time runs out before the input is read, the answer is unknown. If rows were skipped or sorted,
the answer numbers them as the user's table does. If floats were read as binary values but
look like decimals, the question is asked again with those, and a difference is reported.
"""

import inspect
import os
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from threshcap.api.shared.results import Result
from threshcap.models.base.errors import InputError, InputWarning, caution
from threshcap.models.formats.pacing import ReadingOutOfTime

__all__ = ["answer_with_reading_checks", "caution_about_floats"]

# The second question only serves a warning, so it gets little time, and writes nothing.
_FEWEST_SECONDS, _MOST_SECONDS = 5.0, 60.0
_SIDE_EFFECTS = ("cert", "export", "module", "plot", "checkpoint", "scheduler")
_ANSWER_FIELDS = ("verdict", "outputs", "errors", "count", "lower", "upper")


def _unread(kind: type[Result], reason: str) -> Result:
    """Return the unknown for an input that was not read in time, as an instance of `kind`.

    Nothing is known of the question, so every member but the verdict and the reason is None.
    """
    known = Result(verdict="unknown", basis=None, reason=reason)
    properties = [name for name in dir(kind) if isinstance(getattr(kind, name), property)]
    names = [*(each.name for each in fields(kind)), *properties]
    members = dict.fromkeys(name for name in names if not name.startswith("_"))
    answer = members | known.to_json()
    methods = {
        "__str__": lambda _: f"unknown: {reason}",
        "__reduce__": lambda _: (_unread, (kind, reason)),
        "_repr_html_": Result._repr_html_,
        "_picture": lambda _: None,
        "to_json": lambda _: dict(answer),
    }
    result: Result = object.__new__(
        type(kind.__name__, (kind,), dict.fromkeys(names) | answer | methods)
    )
    return result


def answer_with_reading_checks(
    command: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Call a public function, and return its answer."""
    start = time.monotonic()
    try:
        result = command(*arguments, **keywords)
    except ReadingOutOfTime as reason:
        return _unread(inspect.get_annotations(command)["return"], str(reason))
    summary = getattr(result, "input", None) or result
    if (row_numbers := getattr(summary, "_row_numbers", None)) is not None:
        result = _with_user_rows(result, row_numbers)
    notes: tuple[str, ...] = getattr(summary, "notes", ())
    if not notes or _floats_note() not in notes:
        return result
    other = None
    if result.verdict != "unknown":
        other = _with_decimals(command, arguments, keywords, time.monotonic() - start)
    if other is not None and _answer(other) == _answer(result):
        return result
    warning = caution_about_floats(is_certain=other is not None)
    summary = replace(summary, notes=tuple(warning if n == _floats_note() else n for n in notes))
    return summary if isinstance(summary, Result) else replace(result, input=summary)


def _with_user_rows(result: Any, row_numbers: Sequence[int]) -> Any:
    """Renumber the rows in a result's `witnesses` and `given_up`, if it has any."""

    def side(terms: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(replace(term, row=int(row_numbers[term.row - 1])) for term in terms)

    if witnesses := getattr(result, "witnesses", None):
        new = (replace(w, positive=side(w.positive), negative=side(w.negative)) for w in witnesses)
        result = replace(result, witnesses=tuple(new))
    if given_up := getattr(result, "given_up", None):
        result = replace(result, given_up=tuple(sorted(int(row_numbers[k - 1]) for k in given_up)))
    return result


def caution_about_floats(is_certain: bool) -> str:
    """Warn that the decimal reading of floats gives, or may give, another answer."""
    gives = "gives" if is_certain else "may give"
    return caution(
        f"{_floats_note()}, and the decimal reading {gives} another answer; "
        'pass floats="decimal" (--floats decimal) for it, or "binary" to keep this one'
    )


def _floats_note() -> str:
    from threshcap.models.formats.tables.floats import BINARY_FLOATS_NOTE  # It loads NumPy.

    return BINARY_FLOATS_NOTE


def _with_decimals(
    command: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any], spent: float
) -> Any:
    """The result with floats read as decimals, or None if it cannot be had quickly."""
    seconds = min(max(spent, _FEWEST_SECONDS), _MOST_SECONDS)
    if (limit := keywords.get("time_limit")) is not None:
        seconds = min(seconds + spent, limit) - spent
    quiet = {name: value for name, value in keywords.items() if name not in _SIDE_EFFECTS}
    if seconds <= 0 or any(map(_is_stream, (*arguments, *quiet.values()))):
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            other = command(*arguments, **quiet | {"floats": "decimal", "time_limit": seconds})
    except (InputError, ReadingOutOfTime):
        return None
    return None if other.verdict == "unknown" else other


def _is_stream(source: object) -> bool:
    """Whether this names standard input or a pipe, which cannot be read a second time."""
    if not isinstance(source, str | os.PathLike):
        return False
    return source == "-" or (os.path.exists(source) and not os.path.isfile(source))


def _answer(result: Result) -> list[object]:
    return [getattr(result, name, None) for name in _ANSWER_FIELDS]
