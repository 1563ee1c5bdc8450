"""How much work a count may take on. Limits are in steps, so the same counts run everywhere."""

from typing import NamedTuple

from threshcap.solver.runtime.workers import Workers

__all__ = ["FULL", "QUICK", "Limits", "is_one_off"]


def is_one_off(workers: Workers) -> bool:
    """Whether a small count may take a short cut, as nothing records, times or sends its shards."""
    return not (workers.checkpoint or workers.estimator or workers.client)


class Limits(NamedTuple):
    """The most work of each sort. A method that would need more is not used."""

    layer_count: int | None  # Functions of one free unit that is only counted; None for any.
    unit_tables: int  # Functions of one unit, listed one by one.
    cube_tables: int  # Functions of one plain unit on a cube, listed by classes.
    weight_choices: int  # Choices of one unit's weights from a finite set.
    spans_work: int  # As `spans_work` estimates it.
    composing_work: int  # As `composing_work` estimates it.
    unsampled_targets: int  # Targets of the backward search, above which its cost is sampled.
    covering_steps: int
    covering_decisions: int  # Targets that the backward search leaves to SAT.
    state_work: int  # Word operations of the search unit by unit.
    orbits: int  # Classes of functions that are decided one by one.


# What `count` attempts: up to hours.
FULL = Limits(
    layer_count=None,
    unit_tables=400_000,
    cube_tables=2 * 10**7,
    weight_choices=10**8,
    spans_work=6 * 10**7,
    composing_work=10**11,
    unsampled_targets=2**15,
    covering_steps=10**12,
    covering_decisions=5000,
    state_work=10**11,
    orbits=2**16,
)

# What other questions attempt along the way: a few seconds.
QUICK = Limits(
    layer_count=10**7,
    unit_tables=10_000,
    cube_tables=10**5,
    weight_choices=10**5,
    spans_work=4 * 10**6,
    composing_work=10**9,
    unsampled_targets=2**11,
    covering_steps=2 * 10**9,
    covering_decisions=50,
    state_work=4 * 10**9,
    orbits=450,
)
