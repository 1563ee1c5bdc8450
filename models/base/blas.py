"""Keeping NumPy's and SciPy's matrix products to the cores that the caller allows."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

__all__ = ["blas_limited"]

# The limit is the whole process's, so it lasts until the last of any overlapping calls has ended.
_lock, _limits, _callers = threading.Lock(), ExitStack(), set[object]()


@contextmanager
def blas_limited(threads: int | None) -> Iterator[None]:
    if threads is None or os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        yield
        return
    with _lock:
        _limits.enter_context(_libraries().limit(limits=threads, user_api="blas"))
        _callers.add(caller := object())
    try:
        yield
    finally:
        with _lock:
            _callers.remove(caller)
            if not _callers:
                _limits.close()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # Only a library that is loaded can be limited.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
