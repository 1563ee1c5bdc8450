"""Checking what a gadget promises, and searching for the one gadget that has no recipe."""

from fractions import Fraction

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import outward_float, outward_text, readable_number
from threshcap.models.gadgets.enrichment import enrichment
from threshcap.models.gadgets.gadget import Gadget, Promise
from threshcap.models.graphs.builder import AffineForm, Builder, check_shape
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import COMPUTED, Answer
from threshcap.proofs.checker.bounds.logarithms import log_above, log_below
from threshcap.solver.gadgets.check import Method, PromiseCheck, check_promise
from threshcap.solver.gadgets.set_enrichment import Cut, Enriched, enrich_set

__all__ = ["check_gadget", "enriched_set"]

_MAX_UNITS = 1000
_MAX_VALUES = 5_000_000


def check_gadget(
    name: str, gadget: Gadget, deadline: Deadline, method: Method | None, seed: int
) -> Answer[PromiseCheck | None]:
    """Check the promise. A sample is no proof, so its verdict is unknown."""
    if gadget.doubt:
        return Answer.unknown(None, gadget.doubt)
    try:
        found = check_promise(gadget.network, gadget.promise, deadline, method, seed)
    except Unfinished as reason:
        return Answer.unknown(None, f"{reason}, so the promise is not checked")
    # The constructions are theorems, so this is a bug of ours and not an answer of no.
    if found.counterexample is not None:
        point = ", ".join(map(readable_number, found.counterexample))
        raise RuntimeError(f"{name} breaks its promise at ({point})")
    if found.method == "sampling":
        sample = plural(found.points or 0, "sampled input")
        return Answer.unknown(found, f"it holds on {sample}, which is no proof")
    return COMPUTED.of("yes", found)


def enriched_set(given: PointSet, width: int, seed: int, deadline: Deadline) -> Gadget:
    """Search for an injective layer of `width` units on the points, with a large capacity."""
    points = PointSet(given.rows[np.unique(given.first_equal_rows)], given.names)
    size, inputs = len(points), points.dimension
    if size < 2:
        raise InputError("enrich-set needs two or more distinct points")
    if width > _MAX_UNITS or size * max(width, inputs) > _MAX_VALUES:
        raise InputError(
            f"enrich-set is limited to {_MAX_UNITS:,} units, and to {_MAX_VALUES:,} for the points "
            "times the units or the coordinates"
        )
    check_shape([inputs, width])
    doubt = "the search found no injective layer, which does not prove that there is none"
    try:
        found = enrich_set(points, width, _papers_layer(points, width), seed, deadline)
    except Unfinished:
        found, doubt = None, "the time limit was reached before an injective layer was found"
    builder = Builder(inputs)
    for cut in found.cuts if found else []:
        builder.add(AffineForm.of(cut.unit, range(inputs)), "cut")
    builder.fill(width)
    promise = Promise(f"the layer is injective on the {size:,} points", (), injective_on=points)
    built = "Question 13.2", builder.network(), (inputs, width), promise, points.names
    if found is None:
        return Gadget(*built, doubt=doubt)
    bits = log_below(found.functions)
    ratio = bits / (width * log_above(size))
    dimension = _affine_dimension(found)
    notes = (f"The image has affine dimension {dimension:,}.", *_notes(found, bits, ratio))
    lower = outward_float(bits, "lower")
    return Gadget(*built, notes, lower, dimension, outward_float(ratio, "lower"), found.is_best)


def _papers_layer(points: PointSet, width: int) -> list[Enriched]:
    """Return the layer of `enrich`, if the points are a whole cube of at most `width` inputs."""
    inputs = points.dimension
    is_cube = len(points) == 2**inputs and points.rows.min() >= 0 and points.rows.max() <= 1
    if not is_cube or width < inputs:
        return []
    gadget = enrichment(inputs, width)
    cuts = map(Cut, gadget.network.units, gadget.network.activations(points).T)
    assert gadget.functions is not None
    return [Enriched([cut for cut in cuts if cut.fires.any()], gadget.functions)]


def _affine_dimension(found: Enriched) -> int:
    """Return the rank of the image's Gram matrix, whose entries float64 holds exactly."""
    from flint import fmpz_mat

    image = np.column_stack([cut.fires ^ cut.fires[0] for cut in found.cuts]).astype(np.float64)
    return int(fmpz_mat((image.T @ image).astype(np.int64).tolist()).rank())


def _notes(found: Enriched, bits: Fraction, ratio: Fraction) -> list[str]:
    how = "By slicing its"
    if found.is_exact and bits < 64:
        how = f"It has {plural(found.functions, 'threshold function')}, so its"
    notes = [
        f"{how} capacity is at least {outward_text(bits, 'lower')} bits.",
        f"That is at least {outward_text(ratio, 'lower')} times M log2|S|.",
    ]
    if found.is_best:
        return [*notes, "No injective layer of this width does better."]
    stop = "; the time limit ended the search" if found.was_stopped else ""
    return [*notes, f"It is the best layer found, not proved best{stop}."]
