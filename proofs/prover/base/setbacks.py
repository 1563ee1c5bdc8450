"""What ends one attempt at a proof, and not the search."""

from threshcap.proofs.checker.fields import Invalid, Unreadable

__all__ = ["SETBACKS", "Stuck"]


class Stuck(Exception):
    """A tactic found no proof."""


# The checker may refuse a move that floats proposed.
SETBACKS = (Stuck, Invalid, Unreadable)
