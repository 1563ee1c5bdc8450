"""The bytes of a file or of standard input, and the lines of text in them."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from threshcap.models.base.errors import InputError, file_name

__all__ = ["check_bytes", "content_of", "statements", "text_lines"]

MAX_BYTES = 2**28
MAX_LINES = 4_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def content_of(source: str | os.PathLike[str], limit: int | None = None) -> Iterator[bytes]:
    """Read a file, or "-", and put its name in front of any complaint that the block makes."""
    name = "standard input" if source == "-" else file_name(source)
    try:
        yield _read(source, limit or MAX_BYTES)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def check_bytes(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(f"is past the limit of {limit >> 20:,} MiB")


def _read(source: str | os.PathLike[str], limit: int) -> bytes:
    if source == "-" and sys.stdin is None:
        raise InputError("is closed")
    try:
        if source == "-":
            return _read_to_end(getattr(sys.stdin, "buffer", sys.stdin), limit)
        with open(source, "rb") as file:
            check_bytes(os.fstat(file.fileno()).st_size, limit)
            return _read_to_end(file, limit)
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None


def _read_to_end(stream: IO[Any], limit: int) -> bytes:
    """In pieces, since a pipe may never end, and one read would reserve the whole limit."""
    content = io.BytesIO()
    while piece := stream.read(2**20):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        check_bytes(content.tell(), limit)
    return content.getvalue()


def text_lines(content: bytes) -> list[str]:
    """Every line, in whatever encoding. A Markdown code fence counts as an empty line."""
    text = _decode(content).rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"is past the limit of {MAX_LINES:,} lines")
    return ["" if _is_fence(line) else line for line in text.split("\n")]


def statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines that hold more than a # comment, stripped, with their numbers."""
    for number, line in enumerate(lines, 1):
        if text := line.partition("#")[0].strip():
            yield number, text


def _is_fence(line: str) -> bool:
    return line.startswith("```") and (line.strip() == "```" or line[3:].strip().isalpha())


def _decode(content: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and content[:2].count(0) == 1:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8-sig":
            raise InputError(f"is not valid {encoding.upper()} text") from None
        # Escapes keep apart labels that differ only in bytes with no meaning here.
        text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="backslashreplace")
    if "\0" in text:
        raise InputError("holds a zero byte, so it is a binary file; save it as plain text")
    return text.lstrip("\N{ZERO WIDTH NO-BREAK SPACE}")
