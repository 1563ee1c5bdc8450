"""Just-in-time compilation of kernels, and a few machine instructions that numba lacks."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic

from threshcap.solver.runtime.compiling_cache import KernelCache

__all__ = [
    "choose",
    "cross_modulo",
    "inlined",
    "interpreted",
    "is_sooner_uncompiled",
    "kernel",
    "leading_zeros",
    "on_compile",
    "popcount",
    "quickest",
    "trailing_zeros",
]

Function = TypeVar("Function", bound=Callable[..., Any])

_WORK_OF_LOADING = 150_000
_WORK_BEFORE_COMPILING = 2_000_000
_uncompiled_work = Counter[Any]()


def kernel(function: Function) -> Function:
    """Make a function compile on first use, stay cached on disk, and run without the GIL."""
    # The last two would otherwise be inherited from a caller that is `inlined`.
    options = {"nogil": True, "error_model": "numpy", "forceinline": False, "_nrt": True}
    dispatcher = numba.njit(**options)(function)
    with suppress(OSError, RuntimeError):  # No folder can be written to: compile on every run.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Inline a function into kernels, with no reference counting. So it must not allocate."""
    options = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(no_cpython_wrapper=True, **options)(function))


def quickest(function: Function, work: int) -> Function:
    """Return a kernel, or its `interpreted` source if that `is_sooner_uncompiled`."""
    return interpreted(function) if is_sooner_uncompiled(function, work) else function


def is_sooner_uncompiled(function: Any, work: int) -> bool:
    """Whether to spend about `work` microseconds in plain Python, rather than start a kernel.

    It adds up those calls, and says no once they would cost more than loading the kernel, or than
    a good part of compiling it. So small questions never wait for the compiler.
    """
    if function.signatures:
        return False
    total = _uncompiled_work[function] + work
    is_stored = isinstance(function._cache, KernelCache) and function._cache.is_filled
    if total > (_WORK_OF_LOADING if is_stored else _WORK_BEFORE_COMPILING):
        return False
    _uncompiled_work[function] = total
    return True


def interpreted(function: Function) -> Function:
    """Return a kernel as plain Python, on NumPy's scalars.

    It may call the kernels and inlined functions of its own module, `popcount` and
    `trailing_zeros`. Its sums and products must not overflow.
    """
    source = cast(Any, function).py_func
    return cast(Function, _plain_names(source.__module__)[source.__name__])


@cache
def _plain_names(module: str) -> dict[str, Any]:
    """A copy of a module's names, in which all that numba would compile is plain Python."""
    names = dict(vars(sys.modules[module]))
    for name, value in names.items():
        if source := getattr(value, "py_func", None):
            names[name] = FunctionType(source.__code__, names, name, source.__defaults__)
    names["popcount"] = lambda word: (int(word) % 2**64).bit_count()
    names["trailing_zeros"] = lambda word: ((int(word) & -int(word) or 2**64) - 1).bit_count()
    return names


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if, inside the block, a kernel is not found in the cache."""
    calls = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if calls:
                calls.pop()()

        def on_end(self, _: object) -> None:
            """Only the start matters."""

    with event.install_listener("numba:compile", Listener()):
        yield


def _instruction(emit: Callable[[Any, Any], Any], arity: int) -> tuple[Any, Any]:
    signature = numba.int64(*[numba.int64] * arity)
    return signature, lambda context, builder, _, arguments: emit(builder, arguments)


def _popcount(context: Any, word: Any) -> Any:
    return _instruction(lambda builder, arguments: builder.ctpop(*arguments), 1)


def _trailing_zeros(context: Any, word: Any) -> Any:
    return _instruction(lambda builder, arguments: builder.cttz(*arguments, ir.IntType(1)(0)), 1)


def _leading_zeros(context: Any, word: Any) -> Any:
    return _instruction(lambda builder, arguments: builder.ctlz(*arguments, ir.IntType(1)(0)), 1)


def _choose(context: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """Return `chosen if condition else other` with no jump, for conditions that look random."""

    def emit(builder: Any, arguments: Any) -> Any:
        is_met = builder.icmp_signed("!=", arguments[0], arguments[0].type(0))
        choice = builder.select(is_met, *arguments[1:])
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return _instruction(emit, 3)


def _cross_modulo(context: Any, a: Any, b: Any, c: Any, d: Any, prime: Any, inverse: Any) -> Any:
    """Return (a*b - c*d) / 2**64 modulo an odd prime below 2**62, by Montgomery's reduction.

    `inverse` is 1/prime modulo 2**64. Operands and result lie strictly between -prime and prime,
    so the result is a multiple of the prime only if it is 0.
    """

    def emit(builder: Any, arguments: Any) -> Any:
        word, wide = ir.IntType(64), ir.IntType(128)
        a, b, c, d, prime, _ = (builder.sext(argument, wide) for argument in arguments)
        value = builder.sub(builder.mul(a, b), builder.mul(c, d))
        multiple = builder.sext(builder.mul(builder.trunc(value, word), arguments[-1]), wide)
        # The low words of the two are equal, so only the high words need subtracting.
        highs = [builder.ashr(term, wide(64)) for term in (value, builder.mul(multiple, prime))]
        return builder.sub(*(builder.trunc(high, word) for high in highs))

    return _instruction(emit, 6)


popcount: Callable[[int], int] = intrinsic(_popcount)
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)
leading_zeros: Callable[[int], int] = intrinsic(_leading_zeros)
choose: Callable[[int, int, int], int] = intrinsic(_choose)
cross_modulo: Callable[[int, int, int, int, int, int], int] = intrinsic(_cross_modulo)
