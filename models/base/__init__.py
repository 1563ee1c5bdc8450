"""Plumbing that everything uses and that knows nothing of networks."""
