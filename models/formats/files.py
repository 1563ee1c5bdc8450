"""From a file to its content: its bytes, unpacked or decoded."""

import io
import json
import logging
import os
import select
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, file_name, quoted

__all__ = [
    "DECOMPRESSORS",
    "PacedBytes",
    "check_bytes",
    "check_members",
    "content_of",
    "decompressed",
    "reporting_damage",
    "statements",
    "text_lines",
]

DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": lambda: import_module("zlib").decompressobj(31),
    ".bz2": lambda: import_module("bz2").BZ2Decompressor(),
    ".xz": lambda: import_module("lzma").LZMADecompressor(),
}
_UNPACKED_PIECE_BYTES = 2**16

MAX_BYTES = 2**28
MAX_LINES = 4_000_000
_PIECE_BYTES = 2**20


class PacedBytes(io.BytesIO):
    """A stream that checks the time limit as a library reads from it."""

    def __init__(self, content: bytes, deadline: Deadline) -> None:
        super().__init__(content)
        self._deadline = deadline

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size)
        self._deadline.spend(len(piece))
        return piece


@contextmanager
def reporting_damage(suffix: str) -> Iterator[None]:
    """Turn the many exceptions by which libraries report a damaged file into `InputError`."""
    try:
        yield
    except (InputError, MemoryError, Unfinished):
        raise
    except Exception as error:
        raise InputError(f"is no {suffix} file, or is damaged ({quoted(error, 80)})") from None


def decompressed(content: bytes, suffix: str, deadline: Deadline) -> bytes:
    """Unpack a file in a format of `DECOMPRESSORS`. It is refused as soon as it grows too large.

    The `open` of bz2 and lzma would take a damaged second stream for the end of the file.
    """
    unpacked, stream = io.BytesIO(), None
    with reporting_damage(suffix):
        for start in range(0, len(content), _UNPACKED_PIECE_BYTES):
            piece = content[start : start + _UNPACKED_PIECE_BYTES]
            while piece := piece if stream else piece.lstrip(b"\0"):  # Zeros may pad a stream.
                stream = stream or DECOMPRESSORS[suffix]()
                room = MAX_BYTES + 1 - unpacked.tell()
                deadline.spend(unpacked.write(stream.decompress(piece, room)) // 100)
                check_bytes(unpacked.tell())
                piece, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
        if stream:
            raise EOFError("it ends too early")
    return unpacked.getvalue()


def check_members(members: list[zipfile.ZipInfo]) -> None:
    """Refuse members of a zip archive that would unpack past the limit on a file's size."""
    for member in members:
        # The other methods unpack without bound, whatever size is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is packed in a way that NumPy and spreadsheets do not write")
        check_bytes(member.file_size)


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
