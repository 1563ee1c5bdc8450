"""A CNF in which every variable has a meaning and every clause a reason."""

from threshcap.models.evidence import Step

__all__ = ["Formula"]


class Formula:
    """Variables and clauses, each with the fields that a certificate will show for it."""

    def __init__(self) -> None:
        self.meanings: list[Step] = [{}]  # There is no variable 0.
        self.symmetries: list[Step] = []
        self.clauses: list[list[int]] = []
        self.reasons: list[Step] = []

    def variable(self, meaning: Step) -> int:
        """Make a variable and return its number."""
        self.meanings.append(meaning)
        return len(self.meanings) - 1

    def add(self, clause: list[int], reason: Step) -> None:
        self.clauses.append(clause)
        self.reasons.append(reason)
