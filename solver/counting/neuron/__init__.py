"""Counting and listing the functions of one unit."""
