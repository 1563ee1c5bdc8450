"""Readers of what users bring: literals, tables and arrays."""
