"""A disk cache of compiled kernels that cannot be stale or damaged.

Numba's own cache watches only the file of a kernel, not those of the functions and constants that
it inlines, and it trusts what it reads. Here one checksum covers the stored code and all the source
that went into it. Whatever fails that test, or cannot be read, is compiled again.
"""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.caching import FunctionCache

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.errors import InputError

__all__ = ["KernelCache"]

_CHECKSUM_BYTES = hashlib.sha256().digest_size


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
