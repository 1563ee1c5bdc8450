"""The former home of `Everything`, until its callers move."""

from threshcap.solver.counting.networks.families import Everything

__all__ = ["Everything"]
