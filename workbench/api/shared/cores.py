"""How many cores a command uses."""

import os
import sys
from numbers import Integral

from threshcap.models.base.errors import InputError, quoted

__all__ = ["cores_for"]

_MAX_JOBS = 1024


def cores_for(jobs: int | None) -> int:
    """The number that `--jobs` gives, or by default all that this process may use."""
    if jobs is None:
        if (pools := sys.modules.get("multiprocessing")) and pools.current_process().daemon:
            return 1  # A pool's worker shares the cores, and may not start processes.
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not isinstance(jobs, Integral) or not 1 <= jobs <= _MAX_JOBS:
        raise InputError(f"--jobs must be from 1 to {_MAX_JOBS}, not {quoted(jobs)}")
    return int(jobs)
