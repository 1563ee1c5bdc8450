"""A way to stop long arithmetic. It has no part in any judgement."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_HEARTBEAT: ContextVar[Callable[[], None]] = ContextVar("heartbeat", default=lambda: None)


def beat() -> None:
    _HEARTBEAT.get()()


def beating(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, and call the current heartbeat before each."""
    heartbeat = _HEARTBEAT.get()
    for item in items:
        heartbeat()
        yield item


@contextmanager
def paced(heartbeat: Callable[[], None]) -> Iterator[None]:
    """Within the block, `heartbeat` is called often, and may raise to stop."""
    token = _HEARTBEAT.set(heartbeat)
    try:
        yield
    finally:
        _HEARTBEAT.reset(token)
