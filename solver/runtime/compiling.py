"""Just-in-time compilation of kernels, and a few machine instructions that numba lacks.

Numba's own cache watches only the file of a kernel, not those of the functions and constants that
it inlines, and it trusts what it reads. Here one checksum covers the stored code and all the source
that went into it. Whatever fails that test, or cannot be read, is compiled again.
"""

import ast
import hashlib
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import llvmlite
import numba
from llvmlite import ir
from numba.core import event, serialize
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.errors import InputError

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

_CHECKSUM_BYTES = hashlib.sha256().digest_size

Function = TypeVar("Function", bound=Callable[..., Any])

_WORK_OF_LOADING = 150_000
_WORK_BEFORE_COMPILING = 2_000_000
_uncompiled_work = Counter[Any]()


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel, in a folder that numba picks. RuntimeError means there is none."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        tools = numba.__version__, llvmlite.__version__, sys.version, numba.config.BOUNDSCHECK
        sources = [_source(name)[0] for name in sorted(_imported_by(function.__module__))]
        self._origin = repr((tools, sources)).encode()
        self._name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the stored kernel for these argument types, or None."""
        context.refresh()
        code = self._read(self._file(signature, context.codegen()))
        return self._impl.rebuild(context, pickle.loads(code)) if code else None

    @cached_property
    def is_filled(self) -> bool:
        """Whether it held the kernel, for some argument types, when this was first asked."""
        return any(map(self._read, Path(self.cache_path).glob(f"{self._name}.*.nbc")))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store a kernel if that can be done. If not, the next run compiles it again."""
        if self._impl.check_cachable(compiled):
            code = serialize.dumps(self._impl.reduce(compiled))
            with suppress(OSError, InputError):
                self._impl.locator.ensure_cache_path()
                write_file(self._file(signature, compiled.codegen), self._checksum(code) + code)

    def _file(self, signature: Any, codegen: Any) -> Path:
        """Machines of several kinds, and several Pythons, may share the folder."""
        target = str((signature, codegen.magic_tuple(), sys.version)).encode()
        return Path(self.cache_path, f"{self._name}.{hashlib.sha256(target).hexdigest()[:16]}.nbc")

    def _read(self, path: Path) -> bytes | None:
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return code if checksum == self._checksum(code) else None

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._origin + code).digest()


def _imported_by(module: str) -> set[str]:
    """Return a module, and those of its package that it imports, directly or not."""
    found, waiting = set(), {module}
    while waiting:
        found.add(name := waiting.pop())
        waiting |= _source(name)[1] - found
    return found


@cache
def _source(module: str) -> tuple[str, set[str]]:
    """Return the hash of a loaded module's file, and the modules of its package that it imports."""
    text = Path(sys.modules[module].__file__ or "").read_bytes()
    names: set[str] = set()
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Import):
            names |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom):
            names.add(str(statement.module))
            names |= {f"{statement.module}.{alias.name}" for alias in statement.names}
    package = module.partition(".")[0] + "."
    imports = {name for name in names if name.startswith(package) and name in sys.modules}
    return hashlib.sha256(text).hexdigest(), imports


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
