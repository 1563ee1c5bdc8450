"""LRAT checking: each derived clause follows by unit propagation on the clauses it names."""

from typing import Any

from ..fields import Invalid, integer, integers, require


class ClauseDatabase:
    def __init__(self) -> None:
        self._clauses: dict[int, frozenset[int]] = {}
        self._refuted_cubes: list[list[int]] = []
        self.has_empty_clause = False

    def copy(self) -> "ClauseDatabase":
        copied = ClauseDatabase()
        copied._clauses = self._clauses.copy()
        return copied

    def rule_out(self, cube: list[int]) -> None:
        """These literals cannot all hold. Both cases of the last one rule out the rest."""
        while cube and self._refuted_cubes[-1:] == [[*cube[:-1], -cube[-1]]]:
            cube = self._refuted_cubes.pop()[:-1]
        self._refuted_cubes.append(cube)
        self.has_empty_clause |= not cube

    def add(self, number: Any, literals: list[int]) -> None:
        require(integer(number, "the clause's number") not in self._clauses, "the number is in use")
        require(0 not in literals, "0 is not a literal")
        self._clauses[number] = frozenset(literals)
        self.has_empty_clause |= not literals

    def check_implied(self, literals: list[int], hints: Any) -> None:
        """Check that, with the literals false, each hint forces a literal until one conflicts."""
        false = set(literals)
        try:
            for clause in map(self._clauses.__getitem__, integers(hints, "hints")):
                (forced,) = clause - false
                false.add(-forced)
        except KeyError as hint:
            raise Invalid(f"hint {hint} names no clause") from None
        except ValueError:  # The clause has no open literal, or several.
            require(clause <= false, "a hint forces nothing")
            return
        raise Invalid("the hints reach no conflict")

    def forget(self, numbers: Any) -> None:
        for number in integers(numbers, "forget"):
            self._clauses.pop(number, None)
