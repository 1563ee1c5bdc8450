"""Handing a file's bytes to a library: unpacking them, and reporting damage."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.text_files import check_bytes, read_to_end

__all__ = ["DECOMPRESSORS", "PacedBytes", "check_members", "decompressed", "reporting_damage"]

DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


class PacedBytes(io.BytesIO):
    """A stream that checks the time limit as a library reads from it."""

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size)
        spend(len(piece))
        return piece


@contextmanager
def reporting_damage(suffix: str) -> Iterator[None]:
    """Turn the many exceptions by which libraries report a damaged file into `InputError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, Unfinished):
        raise
    except Exception as error:
        raise InputError(f"is no {suffix} file, or is damaged ({quoted(error, 80)})") from None


def decompressed(content: bytes, suffix: str) -> bytes:
    """Unpack a file in a format of `DECOMPRESSORS`. It is refused as soon as it grows too large."""
    library = import_module(DECOMPRESSORS[suffix])
    with reporting_damage(suffix), library.open(io.BytesIO(content)) as stream:
        return read_to_end(stream)


def check_members(members: list[zipfile.ZipInfo]) -> None:
    """Refuse members of a zip archive that would unpack past the limit on a file's size."""
    for member in members:
        # The other methods unpack without bound, whatever size is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is packed in a way that NumPy and spreadsheets do not write")
        check_bytes(member.file_size)
