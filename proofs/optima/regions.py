"""Describing sets of sample points by few and simple conditions on the parameters."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from threshcap.proofs.optima.floats import Condition, Mask, Points, evaluate
from threshcap.proofs.symbolic.equations import algebraic, factors
from threshcap.proofs.symbolic.printing import condition_text, size

__all__ = ["Regions", "boundaries"]

_RELATIONS = (">=", "<=", ">", "<", "!=", "=")
_SEEDS = 12


def boundaries(value: Any) -> list[Any]:
    """Return expressions whose signs settle that of `value`, and whether it is defined."""
    found = []
    inner = [own.args[0] for own in value.atoms(sympy.log, sympy.sign, sympy.Abs)]
    inner += [own.base for own in value.atoms(sympy.Pow) if not own.exp.is_Integer]
    infinite = value.has(sympy.oo, -sympy.oo, sympy.nan, sympy.zoo)
    for part in inner if infinite else [value, *inner]:
        if part.free_symbols:
            above, below = factors(part)
            cleared = (algebraic(own, tuple(sympy.ordered(own.free_symbols))) for own in above)
            for factor in (*above, *below, *(f for own in cleared for f in factors(own)[0])):
                own = factor.args[0] - 1 if isinstance(factor, sympy.log) else factor
                if own.free_symbols and not (own.is_positive or own.is_negative):
                    found.append(-own if own.could_extract_minus_sign() else own)
    return found


class Regions:
    """The conditions that some boundaries give, the simplest first, and where each holds."""

    def __init__(self, walls: Iterable[Any], points: Points, relevant: Mask) -> None:
        self._masks: dict[Condition, Mask] = {}
        self._everywhere = np.ones_like(relevant)
        self._generic = np.ones_like(relevant)  # The points that lie on no boundary.
        for wall in sorted(walls, key=lambda own: (_complexity(own), sympy.default_sort_key(own))):
            signs = np.sign(evaluate(wall, points))
            if not np.isnan(signs[relevant]).any():
                self._generic &= (signs != 0) | (signs[relevant] == 0).all()
                for own in (Condition(wall, relation) for relation in _RELATIONS):
                    self._masks[own] = own.allows(signs)

    def inside(self, conditions: Iterable[Condition]) -> Mask:
        return reduce(np.logical_and, map(self._masks.__getitem__, conditions), self._everywhere)

    def around(self, wanted: Mask, unwanted: Mask) -> list[Condition]:
        """Conditions that keep all the wanted points, and as few unwanted ones as they can."""
        true = [own for own, mask in self._masks.items() if mask[wanted].all()]
        return self._pruned(true, unwanted & ~self.inside(true))

    def largest(self, wanted: Mask, unwanted: Mask) -> list[Condition] | None:
        """Conditions that keep no unwanted point, and many wanted ones."""
        options, places = [self.around(wanted, unwanted)], np.flatnonzero(wanted)
        if (self.inside(options[0]) & unwanted).any():
            seeds = places[:: max(1, len(places) // _SEEDS)]
            options = [self.around(np.arange(len(wanted)) == own, unwanted) for own in seeds]
            if (wanted & self._generic).any():  # Ties on a boundary may reach past the region.
                options.append(self.around(wanted & self._generic, unwanted))
        sound = [own for own in options if not (self.inside(own) & unwanted).any()]
        return max(
            sound, key=lambda own: ((self.inside(own) & wanted).sum(), -len(own)), default=None
        )

    def tree(self, cases: Sequence[Sequence[Condition]], points: Mask) -> Any:
        """A decision tree that leads each of the points to a case that holds there."""
        counts = [(self.inside(own) & points).sum() for own in cases]
        best = int(np.argmax(counts))
        undecided = [own for own in cases[best] if not self._masks[own][points].all()]
        if not undecided:
            return best
        mask = self._masks[undecided[0]]
        branches = (self.tree(cases, points & side) for side in (mask, ~mask))
        return [condition_text(*undecided[0]), *branches]

    def _pruned(self, conditions: Sequence[Condition], unwanted: Mask) -> list[Condition]:
        """Drop what is not needed to keep the unwanted points out, the most complex first."""
        excluded = {own: ~self._masks[own][unwanted] for own in conditions}
        reasons = sum(excluded.values(), np.zeros(unwanted.sum(), dtype=int))
        kept = []
        for own in reversed(conditions):
            if (reasons[excluded[own]] > 1).all():
                reasons = reasons - excluded[own]
            else:
                kept.append(own)
        return self._merged(kept[::-1])

    def _merged(self, conditions: list[Condition]) -> list[Condition]:
        """Write u >= 0 and u <= 0 as u = 0."""
        merged = []
        for wall in dict.fromkeys(own.value for own in conditions):
            signs = np.array([-1.0, 0.0, 1.0])
            masks = [own.allows(signs) for own in conditions if own.value == wall]
            options = (Condition(wall, relation) for relation in _RELATIONS)
            merged.append(next(o for o in options if (o.allows(signs) == np.all(masks, 0)).all()))
        return merged


def _complexity(wall: Any) -> tuple[bool, int, int]:
    if not wall.is_polynomial():
        return True, 0, size(wall)
    return False, sympy.total_degree(wall), size(wall)
