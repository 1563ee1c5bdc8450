"""Exact counts of threshold functions, from compiled kernels."""
