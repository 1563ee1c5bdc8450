"""Native work that cannot be interrupted, run in a process that can be killed."""

from threshcap.solver.runtime.processes import call_apart

__all__ = ["call_apart"]
