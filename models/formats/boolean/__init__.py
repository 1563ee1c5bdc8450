"""Reading Boolean functions."""
