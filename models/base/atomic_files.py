"""Atomic writes: a file is written whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threshcap.models.base.errors import InputError, file_name

__all__ = ["drafted", "write_file"]


@contextmanager
def drafted(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` unless the block raises."""
    target = Path(path).resolve()
    draft = target.with_name(f".threshcap-{secrets.token_hex(8)}.tmp")
    try:
        yield draft
        with open(draft, "ab") as file:
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{file_name(path)} was not written: {error.strerror or error}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
