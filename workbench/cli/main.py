"""The process around a command: its output, its exit status and Ctrl-C."""

import io
import json
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

from threshcap.api.shared.results import NothingToWrite
from threshcap.models.base.errors import InputError, InputWarning

__all__ = ["main", "run"]

_STATUS = {"yes": 0, "no": 1, "unknown": 3}
_BAD_INPUT, _BUG, _INTERRUPTED = 2, 70, 130
_SECONDS_TO_UNWIND = 0.6


def main(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status. Only an answer of no gives 1."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", InputWarning)
        warnings.simplefilter("always", NothingToWrite)
        status = _answer(arguments)
    if status != _BAD_INPUT:  # Warnings qualify an answer. A refusal stays one line.
        for each in caught:
            _note(
                f"warning: {each.message}" if each.category is InputWarning else str(each.message)
            )
    return status


def _answer(arguments: Sequence[str]) -> int:
    try:
        import typer

        from threshcap.cli.app import app
        from threshcap.cli.options import Reply

        if list(arguments[:1]) == ["prove"]:  # A space keeps "-x^2 <= 0" from reading as an option.
            arguments = [re.sub(r"^(?=-[^-].*[<>=≤≥≠])", " ", word) for word in arguments]
        if list(arguments[:1]) in (["maximize"], ["minimize"]):  # The same for "-x^2".
            arguments = [re.sub(r"^(?=-(?!h$)[^-])", " ", word) for word in arguments]
        try:
            reply = app(list(arguments), prog_name="threshcap", standalone_mode=False)
        except typer.TyperException as error:
            raise InputError(f"{error.format_message().rstrip('.')}; see --help") from None
        if isinstance(reply, Iterator):
            return _show(reply, 0)
        if not isinstance(reply, Reply):
            return int(reply or 0)
        result = reply.result
        if reply.cert is not None and result.basis != "certified":
            _note("no certificate was written: the answer is not certified")
        text = json.dumps(result.to_json()) if reply.as_json else str(result)
        is_estimate = isinstance(getattr(result, "core_hours", None), float)
        return _show([text], 0 if is_estimate else _STATUS[result.verdict])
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


def _show(lines: Iterable[str], status: int) -> int:
    with suppress(BrokenPipeError):  # Whoever reads has seen enough.
        for line in lines:
            print(line)
        sys.stdout.flush()
    return status


def _fail(message: str, status: int) -> int:
    _note(f"threshcap: {' '.join(message.splitlines())}")
    return status


def _note(line: str) -> None:
    """Write to standard error. If that fails, the answer and its status still stand."""
    with suppress(OSError):
        print(line, file=sys.stderr)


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
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        # Libraries can swallow the exception or turn it into another, so a timer backs it up.
        if not interrupted.is_set():
            interrupted.set()
            threading.Timer(_SECONDS_TO_UNWIND, os._exit, [_INTERRUPTED]).start()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    status = _INTERRUPTED
    with suppress(KeyboardInterrupt):
        status = main(sys.argv[1:] or ["--help"])
    if interrupted.is_set():
        status = _fail("interrupted", _INTERRUPTED)
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)  # Without waiting for a thread that is still compiling.
