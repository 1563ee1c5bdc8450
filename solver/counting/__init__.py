"""Exact counts and lists of the functions that units and networks compute."""
