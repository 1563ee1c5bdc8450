"""Searches that can only say yes, for the cases where SAT is slow."""
