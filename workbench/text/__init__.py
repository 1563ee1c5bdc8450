"""Answers and progress, for people to read."""
