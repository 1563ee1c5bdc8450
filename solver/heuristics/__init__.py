"""Searches that can find a network but never refute one."""
