"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

__all__ = ["Progress"]

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_LINES = 15.0


class Progress:
    """Shows the progress of a run, unless it is short. Any thread may report to it."""

    def __init__(self, activity: str, enabled: bool) -> None:
        self._activity = activity
        self._enabled = enabled
        self._due: float | None = None
        self._bar: rich.progress.Progress | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._enabled = False
            if self._bar is not None:
                self._bar.stop()

    def compiling(self) -> None:
        self._say("compiling a kernel, which takes some seconds; later runs reuse it")

    def update(self, fraction: float) -> None:
        with self._lock:
            now = time.monotonic()
            if self._due is None:  # The clock starts with the work, after any compiling.
                self._due = now + _QUIET_SECONDS
            if not self._enabled or now < self._due:
                return
            if sys.stderr.isatty():
                self._bar = self._bar or self._start_bar()
                self._bar.update(self._bar.task_ids[0], completed=fraction)
            else:
                self._say(f"{self._activity}: {fraction:.0%}")
                self._due = now + _SECONDS_BETWEEN_LINES

    def _say(self, note: str) -> None:
        if self._enabled:
            print(note, file=sys.stderr, flush=True)

    def _start_bar(self) -> rich.progress.Progress:
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
        bar.add_task(self._activity, total=1)
        bar.start()
        return bar
