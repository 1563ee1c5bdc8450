"""Hill climbing over stacking plans.

Scores are floats: the checker works out what the plan that is found really proves.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from math import comb, log2
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.capacity_formula import bottlenecks, terms
from threshcap.models.stacking_plan import Plan

__all__ = ["best_plan", "first_layer_plan"]

# Effort is counted in layers scored, not in seconds, so that equal questions get equal answers.
_SEED_EFFORT = 4_000
_POLISH_EFFORT = 60_000
_SEEDS_POLISHED = 4
_LAYERS_VARIED = 8
_CARRIED_SHARES = (1, 0.8, 0.6, 0.5, 0.4, 0.3, 0.15)


class _Draft(NamedTuple):
    """A scored plan. `trims` are the bits by which each selector is shorter than it could be."""

    score: float
    plan: Plan
    trims: tuple[int, ...]
    degree: int


def best_plan(widths: tuple[int, ...], degree: int = 1, deadline: Deadline | None = None) -> Plan:
    """Return a feasible plan, the best that a local search finds.

    >>> best_plan((8, 8, 1))
    Plan(widths=(8, 8, 1), first=2, last=2, carried=(8,), selectors=(3,))
    """
    deadline = deadline or Deadline()
    seeds = [seed for span in _spans(widths) if (seed := _seed(widths, *span, degree, deadline))]
    seeds.sort(key=_score_of, reverse=True)
    return max((_polished(seed, deadline) for seed in seeds[:_SEEDS_POLISHED]), key=_score_of).plan


def first_layer_plan(widths: tuple[int, ...]) -> Plan:
    """Return, with no search, a plan whose free functions all lie in layer 2."""
    draft = _fitted(widths, 2, 2, [], (0,), 1)
    assert draft is not None
    return draft.plan


def _score_of(draft: _Draft) -> float:
    return draft.score


def _spans(widths: tuple[int, ...]) -> list[tuple[int, int]]:
    """Choose pairs of first and last active layer: all if there are few, else the likeliest."""
    depth = len(widths)
    term = [0, 0, *terms(widths)]
    total = list(accumulate(term))
    heavy = sorted(range(2, depth + 1), key=lambda layer: -term[layer])[:_LAYERS_VARIED]
    before_narrows = [layer - 1 for layer in bottlenecks(widths) if layer > 2]
    ends = {2, depth - 1, depth, *heavy, *before_narrows[:_LAYERS_VARIED]} - {1}
    spans = {(first, last) for first in ends for last in ends if first < last}
    # A span of 2^t layers makes full use of its t mode bits.
    spans |= {(2, 1 + 2**bits) for bits in range((depth - 1).bit_length())}
    # Weight counts, and so does brevity: narrow layers cannot carry many mode bits.
    ranked = sorted(spans, key=lambda span: (total[span[0] - 1] - total[span[1]], span))
    kept = max(2, _SEED_EFFORT // depth)
    short = [span for span in ranked[kept:] if span[0] == 2][:kept]
    return [(layer, layer) for layer in [2, *heavy[:kept]]] + ranked[:kept] + short


def _seed(
    widths: tuple[int, ...], first: int, last: int, degree: int, deadline: Deadline
) -> _Draft | None:
    """Return the best of a few plans that carry the same number of bits through each layer."""
    narrowest = min(widths[: last - 1])
    drafts = []
    for share in _CARRIED_SHARES:
        deadline.check()
        wishes = [int(narrowest * share)] * (last - 2)
        drafts.append(_fitted(widths, first, last, wishes, (0,) * (last - 1), degree))
    return max(filter(None, drafts), key=_score_of, default=None)


def _fitted(
    widths: tuple[int, ...],
    first: int,
    last: int,
    wishes: list[int],
    trims: tuple[int, ...],
    degree: int,
) -> _Draft | None:
    """Return the feasible plan nearest to the wished c_2, c_3, ..., or None if there is none."""
    mode_bits = (last - first).bit_length()
    carried, selectors = [widths[0] - mode_bits], []
    readable = carried[0]
    for layer, trim in enumerate(trims, 2):
        room, before = widths[layer - 1] - (layer > first), carried[-1]
        if layer < last:
            wish = max(0, wishes[layer - 2]) if layer >= first - 1 else before
            carried.append(min(wish, before, room - mode_bits))
            room -= mode_bits + carried[-1]
        else:
            room = -(-room // min(widths[last:], default=widths[-1]))
        # One more code than there are units makes the last unit a usable indicator.
        useful = (room if layer < last else max(0, room - 1)).bit_length()
        selectors.append(max(0, min(useful, readable) - trim) if layer >= first - 1 else 0)
        readable = min(carried[-1], before - selectors[-1])
    if carried[-1] < 0:
        return None
    plan = Plan(widths, first, last, tuple(carried), tuple(selectors))
    score = sum(_layer_score(plan, layer, degree) for layer in plan.active_layers)
    return _Draft(score, plan, trims, degree)


def _layer_score(plan: Plan, layer: int, degree: int) -> float:
    cube, per_indicator = _unit_score(plan.free_bits(layer), degree)
    return plan.working_units(layer) * (cube + plan.indicators(layer - 1) * per_indicator)


@lru_cache(maxsize=4096)
def _unit_score(bits: int, degree: int) -> tuple[float, float]:
    """Estimate the bits that the checker grants a unit for its cube, and for each indicator."""
    if degree > 1:
        cube = sum(comb(bits, k) for k in range(degree + 1)) + 1.2 * comb(bits, degree + 1)
        return min(cube, 2.0 ** min(bits, 1000)), _unit_score(bits, degree - 1)[0]
    cube = min(2.0**bits if bits < 9 else 512, 1 + bits * (bits + 1) / 2 + min(bits, 9) ** 2 / 7.4)
    if bits > 9:
        by_flats = bits * (bits - log2(bits)) - bits**2 / log2(bits) - bits
        cube = max(22 + bits * (bits - 1) / 2, by_flats)
    return cube, log2(2**bits + 1) if bits < 50 else bits


def _polished(draft: _Draft, deadline: Deadline) -> _Draft:
    """Improve a plan by hill climbing, with ever shorter steps."""
    plan = draft.plan
    trials_left = _POLISH_EFFORT // plan.last // _SEEDS_POLISHED
    step = max(1, plan.carried[-1] // 8)
    while step and trials_left > 0:
        start = draft
        for layer in _varied_layers(plan):
            for wishes, trims in _moves(draft, layer, step):
                deadline.check()
                trials_left -= 1
                trial = _fitted(plan.widths, plan.first, plan.last, wishes, trims, draft.degree)
                if trial and trial.score > draft.score:
                    draft = trial
        if draft is start:
            step //= 2
    return draft


def _varied_layers(plan: Plan) -> list[int]:
    layers = list(range(max(2, plan.first - 1), plan.last + 1))
    if len(layers) <= _LAYERS_VARIED:
        return layers
    return layers[:3] + layers[3 : -3 : len(layers) // 3][1:] + layers[-3:]


def _moves(draft: _Draft, layer: int, step: int) -> Iterator[tuple[list[int], tuple[int, ...]]]:
    wishes, trims, at = list(draft.plan.carried[1:]), draft.trims, layer - 2
    for trim in (trims[at] + 1, trims[at] - 1):
        if trim >= 0:
            yield wishes, (*trims[:at], trim, *trims[at + 1 :])
    if layer == draft.plan.last:
        return
    for change in (step, -step):
        target = wishes[at] + change
        before = [max(wish, target) for wish in wishes[:at]]
        yield [*before, target, *wishes[at + 1 :]], trims
        if at + 1 < len(wishes):
            yield before + [wish + change for wish in wishes[at:]], trims
