"""Reading a file or standard input within size limits, and splitting it into lines of text."""

import io
import json
import logging
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, file_name

__all__ = ["check_bytes", "content_of", "statements", "text_lines"]

MAX_BYTES = 2**28
MAX_LINES = 4_000_000
_PIECE_BYTES = 2**20

# Beautiful Soup would log a false alarm on standard error for an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@contextmanager
def content_of(
    source: str | os.PathLike[str], limit: int | None = None, deadline: Deadline | None = None
) -> Iterator[bytes]:
    """Give the bytes of a file, or of "-". An `InputError` in the block gets the file's name."""
    name = "standard input" if source == "-" else file_name(source)
    try:
        yield _read(source, limit or MAX_BYTES, deadline or Deadline())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def check_bytes(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(f"is past the limit of {limit >> 20:,} MiB")


def _read(source: str | os.PathLike[str], limit: int, deadline: Deadline) -> bytes:
    if source == "-" and sys.stdin is None:
        raise InputError("is closed")
    try:
        if source == "-":
            return _read_to_end(getattr(sys.stdin, "buffer", sys.stdin), limit, deadline)
        with open(source, "rb") as file:
            check_bytes(os.fstat(file.fileno()).st_size, limit)
            return _read_to_end(file, limit, deadline)
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None


def _read_to_end(stream: IO[Any], limit: int, deadline: Deadline) -> bytes:
    """Read a stream in pieces, since a pipe may never end, and refuse it past `limit` bytes."""
    content = io.BytesIO()
    while piece := _next_piece(stream, deadline):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        check_bytes(content.tell(), limit)
        deadline.spend(len(piece) // 100)
    return content.getvalue()


def _next_piece(stream: IO[Any], deadline: Deadline) -> Any:
    """Return the next bytes or text. From a pipe, take what has come and wait for no more."""
    if not isinstance(stream, io.BufferedReader):
        return stream.read(_PIECE_BYTES)
    if deadline.is_set and os.name == "posix":  # Windows selects only sockets.
        with suppress(ValueError):  # The stream has no descriptor that `select` takes.
            if not select.select([stream], [], [], deadline.with_grace().remaining)[0]:
                deadline.check()
    return stream.read1(_PIECE_BYTES)


def text_lines(content: bytes) -> list[str]:
    """Decode a file and split it into lines. A Markdown code fence becomes an empty line."""
    text = _decode(content).lstrip("\N{ZERO WIDTH NO-BREAK SPACE}").rstrip("\x1a")
    if "\0" in text:
        raise InputError(
            "is damaged, or in a binary format that cannot be read; save it as CSV or .xlsx"
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"is past the limit of {MAX_LINES:,} lines")
    lines = text.split("\n")
    return ["" if _is_fence(line) else line for line in lines] if "```" in text else lines


def statements(lines: list[str], deadline: Deadline | None = None) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank, without its # comment."""
    deadline = deadline or Deadline()
    for number, line in enumerate(lines, 1):
        deadline.spend(1 + len(line) // 100)
        if text := line.partition("#")[0].strip():
            yield number, text


def _is_fence(line: str) -> bool:
    return line.startswith("```") and (line.strip() == "```" or line[3:].strip().isalpha())


def _decode(content: bytes) -> str:
    """The text in the first encoding that fits: UTF-8, UTF-16 or UTF-32, or else Windows-1252."""
    from bs4 import UnicodeDammit

    # Detectors that rank encodings by plausibility misread short tables; this one keeps our order.
    encodings = [json.detect_encoding(content), "windows-1252", "latin-1"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
