"""Progress on standard error: a live bar on a terminal, an occasional line in a log."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

__all__ = ["Progress"]

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_BETWEEN_BOUNDS = 2.0
_SECONDS_BETWEEN_SHARES = 15.0


class Progress:
    """Shows how a run goes, unless it is short. Any thread may report to it.

    It shows the share of the work that is done, and what `describe` says of the bounds so far.
    """

    def __init__(
        self, activity: str, enabled: bool, describe: Callable[[], str] | None = None
    ) -> None:
        self._activity, self._enabled, self._describe = activity, enabled, describe
        self._share: float | None = None
        self._due: float | None = None
        self._last_line, self._last_time = "", -math.inf
        self._bar: rich.progress.Progress | None = None
        self._lock, self._has_ended = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        if self._enabled and self._describe:
            self._due = time.monotonic() + _QUIET_SECONDS
            threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._enabled = False
            self._has_ended.set()
            if self._bar is not None:
                self._bar.stop()

    def compiling(self) -> None:
        self._say("compiling a kernel, which takes some seconds; later runs reuse it")

    def update(self, share: float) -> None:
        self._share = share
        self._show()

    def _watch(self) -> None:
        while not self._has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._show()

    def _show(self) -> None:
        with self._lock:
            now = time.monotonic()
            if self._due is None:  # The clock starts with the work, after any compiling.
                self._due = now + _QUIET_SECONDS
            if not self._enabled or now < self._due:
                return
            line = f"{self._activity}: {self._describe()}" if self._describe else self._activity
            if sys.stderr.isatty():
                self._bar = self._bar or self._start_bar()
                total = None if self._share is None else 1
                task = self._bar.task_ids[0]
                self._bar.update(task, description=line, total=total, completed=self._share)
            elif now - self._last_time >= self._pause_before(line):
                self._last_line, self._last_time = line, now
                self._say(line if self._share is None else f"{line}: {self._share:.0%}")

    def _pause_before(self, line: str) -> float:
        """A log gets new bounds soon, the share done now and then, and nothing twice."""
        if line != self._last_line:
            return _SECONDS_BETWEEN_BOUNDS
        return math.inf if self._share is None else _SECONDS_BETWEEN_SHARES

    def _say(self, note: str) -> None:
        if self._enabled:
            with suppress(OSError):
                print(note, file=sys.stderr, flush=True)

    def _start_bar(self) -> rich.progress.Progress:
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
        bar.add_task(self._activity, total=None)
        bar.start()
        return bar
