"""The tactics by name, in the order in which they are tried: the cheapest first.

`benchmarks/tactics.py` measures each, and what is lost when it is switched off.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from threshcap.proofs.checker.inequality.algebra import denominator
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, has_functions
from threshcap.proofs.prover.base.state import Proof, Scope, State
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.sums.abstraction import (
    by_abstraction,
    by_empty_range,
    by_last_terms,
    by_next_entries,
    by_parameters,
    by_ranges,
)
from threshcap.proofs.prover.sums.binomials import (
    by_binomial_theorem,
    by_creative_telescoping,
    by_exponential_tail,
    by_factorials,
    by_known_series,
    by_neighbours,
    by_power_bound,
    by_stirling,
)
from threshcap.proofs.prover.sums.comparison import (
    by_averaging,
    by_bounds_on_entries,
    by_equal_totals,
    by_jensen,
    by_terms_either_way,
)
from threshcap.proofs.prover.sums.recurrences import (
    by_cauchy_schwarz,
    by_closed_form,
    by_first_values,
    by_induction,
    by_signs_of_entries,
    by_small_products,
    by_split_ranges,
    by_stronger_induction,
    by_telescoping,
)
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.algebraic import (
    by_division,
    by_identity,
    by_squaring,
    by_unequal_integers,
)
from threshcap.proofs.prover.tactics.change_of_variables import (
    by_change_of_variables,
    by_naming_powers,
    by_residues,
    by_small_floors,
)
from threshcap.proofs.prover.tactics.elimination import (
    by_completing_the_square,
    by_monotonicity,
    by_projection,
)
from threshcap.proofs.prover.tactics.logarithms import (
    by_logarithm_of_a_sum,
    by_normal_form,
    by_separate_bounds,
    by_unexpanded_logarithms,
)
from threshcap.proofs.prover.tactics.tangents import (
    by_means,
    by_tangents,
    by_tangents_of_roots,
    functions_bounded,
)

__all__ = ["DISCRETE_TACTICS", "POWER_TACTICS", "TACTICS", "Forms", "Tactic", "inserted"]

# How many moves that may lose something can follow each other, at each level.
_GUESSES = (4, 5, 6)


@dataclass
class Forms:
    """A branch as it was `written`, and in the other forms in which tactics take it."""

    search: Search
    written: State
    cleared: State  # Of denominators.

    @cached_property
    def ordered(self) -> State | None:
        """With the variables sorted, if the facts are symmetric."""
        return rewriting.ordered(self.cleared)

    @cached_property
    def bounded(self) -> State:
        """With bounds on each exp and log."""
        is_needed = self.is_transcendental
        return functions_bounded(self.search, self.cleared) if is_needed else self.cleared

    @cached_property
    def is_transcendental(self) -> bool:
        return any(has_functions(poly) for poly, _ in self.cleared.live.values())

    @property
    def may_guess(self) -> bool:
        return self.cleared.guesses < _GUESSES[self.level]

    @property
    def is_side_goal(self) -> bool:
        """Whether it is only a sign or a premise, which a quick proof must give."""
        return self.cleared.guesses >= NO_MORE_GUESSES

    @property
    def level(self) -> int:
        return self.search.level

    def has(self, *kinds: str) -> bool:
        return bool(self.cleared.symbols(*kinds))


class Tactic(NamedTuple):
    """`takes` gives the form on which to `run`, or something false if the tactic does not apply.

    A lemma gets only the quick tactics.
    """

    name: str
    run: Callable[[Search, State], Proof]
    takes: Callable[[Forms], State | Literal[False] | None] = lambda f: f.cleared
    is_quick: bool = False


def _by_small_identity(search: Search, state: State) -> Proof:
    return by_identity(search, state, REACHES[0])


def _by_large_identity(search: Search, state: State) -> Proof:
    return by_identity(search, state, REACHES[search.level])


def _for_monotonicity(f: Forms) -> State | Literal[False]:
    """Algebraic goals need it only if they have denominators, and no symmetry."""
    negated = f.written.negated_goal
    is_hard = f.is_transcendental or bool(negated and not f.ordered and denominator(negated.poly))
    return f.may_guess and is_hard and f.written


def _for_late_projection(f: Forms) -> State | Literal[False]:
    """The step of an induction gets it at once, to put the hypothesis in place of a sum."""
    return (
        f.level == 1 or (not f.level and not f.is_transcendental and _induction_step(f))
    ) and f.bounded


def _for_tangents(f: Forms) -> State | Literal[False]:
    is_new = not f.cleared.has_tried(by_tangents)
    return f.is_transcendental and is_new and not f.is_side_goal and f.bounded


def _unless_stirling(f: Forms) -> State | Literal[False]:
    return f.written.scope is not Scope.STIRLING and f.written


def _main_goal(f: Forms) -> State | Literal[False]:
    return f.written.scope is Scope.EVERYTHING and not f.is_side_goal and f.written


def _induction_step(f: Forms) -> State | Literal[False]:
    is_step = f.written.scope is Scope.ABSTRACTION and f.written.has_tried(by_induction)
    return is_step and not f.is_side_goal and f.written


def _main_goal_or_step(f: Forms) -> State | Literal[False]:
    return _main_goal(f) or _induction_step(f)


def _for_factorials(f: Forms) -> State | Literal[False]:
    is_mixed = f.has("binomial") and len(f.written.symbols("binomial", "factorial")) > 1
    return is_mixed and _unless_stirling(f)


TACTICS = (
    Tactic("residues", by_residues),
    Tactic("identity", _by_small_identity, is_quick=True),
    Tactic("sorted identity", _by_small_identity, lambda f: f.ordered),
    Tactic("naming powers", by_naming_powers),
    Tactic("tangents of roots", by_tangents_of_roots, lambda f: f.may_guess and f.written),
    Tactic("logarithms", by_normal_form, lambda f: f.has("exp", "log") and f.written),
    Tactic(
        "separate exponentials", by_separate_bounds, lambda f: f.is_transcendental and f.written
    ),
    Tactic("squaring", by_squaring),
    Tactic("weighted means", by_means, lambda f: f.is_transcendental and f.cleared),
    Tactic("projection", by_projection, lambda f: f.is_transcendental and f.cleared),
    Tactic(
        "change of variables",
        by_change_of_variables,
        lambda f: f.may_guess and f.has("exp", "log", "radicand") and f.written,
    ),
    Tactic("bounded identity", _by_small_identity, lambda f: f.is_transcendental and f.bounded),
    Tactic(
        "logarithm of a sum",
        by_logarithm_of_a_sum,
        lambda f: f.may_guess and f.is_transcendental and f.written,
    ),
    Tactic("monotonicity", by_monotonicity, _for_monotonicity),
    Tactic("tangents", by_tangents, _for_tangents),
    Tactic(
        "splitting roots",
        by_normal_form,
        lambda f: f.level > 0 and f.has("radicand") and not f.has("exp", "log") and f.written,
    ),
    Tactic("large identity", _by_large_identity, lambda f: f.level > 0 and f.bounded),
    Tactic("large sorted identity", _by_large_identity, lambda f: f.level > 0 and f.ordered),
    Tactic("late projection", by_projection, _for_late_projection),
    Tactic(
        "completing the square",
        by_completing_the_square,
        lambda f: not f.level and _induction_step(f) and f.cleared,
    ),
    Tactic("division", by_division, lambda f: f.ordered or f.bounded),
    Tactic("small floors", by_small_floors, lambda f: f.bounded),
    Tactic("unequal integers", by_unequal_integers, lambda f: f.bounded),
)


# For a goal in one variable that stands in an exponent, before its sign is sought directly.
POWER_TACTICS = (
    Tactic("unexpanded logarithms", by_unexpanded_logarithms),
    Tactic("logarithms of powers", by_normal_form),
    Tactic("separate bounds", by_separate_bounds),
)


DISCRETE_TACTICS = (
    Tactic(
        "neighbouring binomials",
        by_neighbours,
        lambda f: not f.is_side_goal and _unless_stirling(f),
    ),
    Tactic("creative telescoping", by_creative_telescoping, _main_goal_or_step),
    Tactic("abstraction", by_abstraction, _unless_stirling, is_quick=True),
    Tactic("factorials", by_factorials, _for_factorials, is_quick=True),
    Tactic("last terms", by_last_terms, _main_goal_or_step),
    Tactic("exponential tail", by_exponential_tail, _main_goal),
    Tactic("terms", by_terms_either_way, _main_goal),
    Tactic("equal totals", by_equal_totals, _main_goal),
    Tactic("split ranges", by_split_ranges, _main_goal),
    Tactic("known series", by_known_series, _main_goal),
    Tactic("binomial theorem", by_binomial_theorem, _main_goal),
    Tactic("empty range", by_empty_range, _main_goal),
    Tactic("telescoping", by_telescoping, _main_goal),
    Tactic("Cauchy-Schwarz", by_cauchy_schwarz, _main_goal),
    Tactic("bounds on entries", by_bounds_on_entries, _main_goal),
    Tactic("Jensen", by_jensen, _main_goal),
    Tactic("induction", by_induction, _main_goal),
    Tactic("stronger induction", by_stronger_induction, _main_goal),
    Tactic("next entries", by_next_entries, _main_goal),
    Tactic("parameters", by_parameters, _main_goal),
    Tactic("averaging", by_averaging, _main_goal),
    Tactic("small products", by_small_products, _main_goal_or_step),
    Tactic("signs of entries", by_signs_of_entries, _main_goal),
    Tactic(
        "Stirling",
        by_stirling,
        lambda f: f.written if f.written.scope is Scope.STIRLING else _main_goal(f),
    ),
    Tactic("closed form", by_closed_form, _main_goal),
    Tactic("first values", by_first_values, _main_goal),
    Tactic("power bound", by_power_bound, _induction_step),
    Tactic("ranges", by_ranges, lambda f: not f.is_side_goal and f.written),
)


def inserted(table: Sequence[Tactic], *more: Tactic, after: str) -> list[Tactic]:
    """The table with more tactics, which follow the one of that name."""
    place = [tactic.name for tactic in table].index(after) + 1
    return [*table[:place], *more, *table[place:]]
