"""The set of functions that an architecture computes.

A *table* is a function on distinct points, as an integer whose bit i is its value at point i.
"""
