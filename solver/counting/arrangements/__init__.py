"""Counting the regions of a hyperplane arrangement."""
