"""Counting and listing the functions of a network."""
