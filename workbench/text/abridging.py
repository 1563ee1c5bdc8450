"""Cutting the details of an answer down to a few screens."""

from collections.abc import Iterable

__all__ = ["abridged"]

_REST = "--json gives the whole answer"
_MAX_LINE_LENGTH = 1200
_MAX_LENGTH = 10_000
_KEPT_AT_EACH_END = 90


def abridged(lines: Iterable[str], max_lines: int = 80) -> list[str]:
    """Shorten long lines in the middle, leave out the last of many, and say so.

    >>> abridged(["short", "9" * 5000])[2]
    '(shortened; --json gives the whole answer)'
    """
    shown: list[str] = []
    length, is_shortened, rest = 0, False, iter(lines)
    for line in rest:
        if len(shown) == max_lines or length > _MAX_LENGTH:
            return [*shown, f"({1 + sum(1 for _ in rest):,} more lines; {_REST})"]
        if len(line) > _MAX_LINE_LENGTH:
            gap = f" [{len(line) - 2 * _KEPT_AT_EACH_END:,} characters] "
            line, is_shortened = line[:_KEPT_AT_EACH_END] + gap + line[-_KEPT_AT_EACH_END:], True
        shown.append(line)
        length += len(line)
    return [*shown, f"(shortened; {_REST})"] if is_shortened else shown
