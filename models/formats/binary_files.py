"""Handing a file's bytes to a library: unpacking them, and reporting damage."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats import text_files
from threshcap.models.formats.text_files import check_bytes

__all__ = ["DECOMPRESSORS", "PacedBytes", "check_members", "decompressed", "reporting_damage"]

DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": lambda: import_module("zlib").decompressobj(31),
    ".bz2": lambda: import_module("bz2").BZ2Decompressor(),
    ".xz": lambda: import_module("lzma").LZMADecompressor(),
}
_PIECE_BYTES = 2**16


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
        for start in range(0, len(content), _PIECE_BYTES):
            piece = content[start : start + _PIECE_BYTES]
            while piece := piece if stream else piece.lstrip(b"\0"):  # Zeros may pad a stream.
                stream = stream or DECOMPRESSORS[suffix]()
                room = text_files.MAX_BYTES + 1 - unpacked.tell()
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
