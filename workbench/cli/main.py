"""The process around a command: its output, its exit status and Ctrl-C."""

import io
import json
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

from threshcap.api.results import on_question_read
from threshcap.models.base.deadline import interruptible
from threshcap.models.base.errors import InputError

__all__ = ["main", "run"]

_STATUS = {"yes": 0, "no": 1, "unknown": 3}
_BAD_INPUT, _BUG, _SIGNALLED = 2, 70, 128
_INTERRUPTED = _SIGNALLED + signal.SIGINT
_SECONDS_TO_REFUSE = 0.5
_SECONDS_TO_WRAP_UP = 10
_SECONDS_TO_UNWIND = 0.6


def main(arguments: Sequence[str], show: Callable[[str], object] = print) -> int:
    """Run one command line, and return its exit status. Only an answer of no gives 1."""

    def show_warning(message: Warning | str, *_: object) -> None:
        _note(str(message))

    with warnings.catch_warnings(action="default", category=UserWarning):
        warnings.showwarning = show_warning  # type: ignore[assignment]
        warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles, not values.
        return _answer(arguments, show)


def _answer(arguments: Sequence[str], show: Callable[[str], object]) -> int:
    try:
        from threshcap.cli.app import Reply, dispatch

        if list(arguments[:1]) == ["prove"]:  # A space keeps "-x^2 <= 0" from reading as an option.
            arguments = [re.sub(r"^(?=-[^-].*[<>=≤≥≠])", " ", word) for word in arguments]
        if list(arguments[:1]) in (["maximize"], ["minimize"]):  # The same for "-x^2".
            arguments = [re.sub(r"^(?=-(?!h$)[^-])", " ", word) for word in arguments]
        reply = dispatch(arguments)
        if not isinstance(reply, Reply):
            return reply
        result = reply.outcome
        if isinstance(result, Iterator):
            return _show(result, 0, show)
        if reply.lacks_certificate:
            _note("no certificate was written: the answer is not certified")
        text = json.dumps(result.to_json()) if reply.as_json else str(result)
        is_estimate = isinstance(getattr(result, "core_hours", None), float)
        return _show([text], 0 if is_estimate else _STATUS[result.verdict], show)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except TimeoutError as reason:
        return _fail(f"stopped: {reason}", _STATUS["unknown"])
    except (InputError, OSError) as error:
        return _fail(str(error), _BAD_INPUT)
    except MemoryError:
        return _fail("out of memory", _BUG)
    except Exception as error:
        if os.environ.get("THRESHCAP_TRACEBACK"):
            import traceback

            traceback.print_exc()
        advice = "please report it, with THRESHCAP_TRACEBACK=1 set"
        return _fail(f"a bug of ours ({type(error).__name__}: {error}); {advice}", _BUG)


def _show(lines: Iterable[str], status: int, show: Callable[[str], object]) -> int:
    with suppress(BrokenPipeError):  # Whoever reads has seen enough.
        for line in lines:
            show(line)
        sys.stdout.flush()
    return status


def _fail(message: str, status: int) -> int:
    _note(f"threshcap: {' '.join(message.splitlines())}")
    return status


def _note(line: str) -> None:
    """Write to standard error. If that fails, the answer and its status still stand."""
    with suppress(OSError):
        print(line, file=sys.stderr)


class _Opening:
    """Prints how the input was read as soon as the answer proves slow, and then not again.

    The short wait keeps a refusal to one line. JSON has the output to itself.
    """

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._shown, self._is_open = as_json, "", True
        self._lock = threading.Lock()

    def begin(self, summary: object) -> None:
        timer = threading.Timer(
            _SECONDS_TO_REFUSE * (4 if self._as_json else 1), self._print, [summary]
        )
        timer.daemon = True
        timer.start()

    def show(self, text: str) -> None:
        with self._lock:
            self._is_open = False
            print(text.removeprefix(self._shown))

    def _print(self, summary: object) -> None:
        with self._lock, suppress(OSError):
            if self._is_open:
                self._is_open, self._shown = False, f"{summary}\n"
                print(summary, file=sys.stderr if self._as_json else sys.stdout, flush=True)


class _Signals:
    """Once the question has been read, the first Ctrl-C asks for the best answer so far.

    Any other signal unwinds the stack, so that no draft of a file and no process is left.
    """

    def __init__(self, end_deadlines: Callable[[], None]) -> None:
        self.received: int | None = None
        self.has_question = False
        self._end_deadlines, self._is_unwinding = end_deadlines, False
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self._handle)

    def _handle(self, number: int, _frame: object) -> None:
        is_first, self.received = self.received is None, number
        if is_first and number == signal.SIGINT and self.has_question:
            self._end_deadlines()
            threading.Timer(_SECONDS_TO_WRAP_UP, signal.raise_signal, [number]).start()
        elif not self._is_unwinding:
            self._is_unwinding = True
            # Libraries can swallow the exception or turn it into another, so a timer backs it up.
            threading.Timer(_SECONDS_TO_UNWIND, os._exit, [_SIGNALLED + number]).start()
            raise KeyboardInterrupt


def run() -> NoReturn:
    """The `threshcap` program."""
    # The matrices here are small, so idle BLAS threads would only burn time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdin", "stdout", "stderr"):
        # A closed stream's descriptor would go to the next file opened, which may be the user's.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status, opening = _INTERRUPTED, _Opening("--json" in sys.argv)

    def begin(summary: object) -> None:
        signals.has_question = True
        if summary is not None:
            opening.begin(summary)

    on_question_read.set(begin)
    with suppress(KeyboardInterrupt), interruptible() as end_deadlines:
        signals = _Signals(end_deadlines)
        status = main(sys.argv[1:] or ["--help"], opening.show)
    if signals.received is not None:
        status = _fail("interrupted", _SIGNALLED + signals.received)
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)  # Without waiting for a thread that is still compiling.
