"""Readers of what users bring: literals, tables, logic files, arrays and Python objects."""
