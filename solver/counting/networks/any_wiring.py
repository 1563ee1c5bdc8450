"""The former name of `FunctionCounter`, until its callers move."""

from threshcap.solver.counting.networks.methods import FunctionCounter as Counter

__all__ = ["Counter"]
