"""Enrichment (Theorem 9.1): one injective layer whose image has a large capacity."""

from collections.abc import Sequence
from typing import Literal

from threshcap.models.base.errors import InputError
from threshcap.models.gadgets.gadget import Gadget, Guarantee, Promise, binary, condition
from threshcap.models.graphs.builder import Builder, any_of, check_shape
from threshcap.models.points import numbered

__all__ = ["Recipe", "balanced_block", "enrichment", "general_block", "slicing_count"]

Recipe = Literal["balanced", "general"]


def balanced_block(inputs: int, width: int) -> int | None:
    """Return the k from 2 to n/2 with n/k = m/2^k (equation 9.2), or None if there is none."""
    sizes = range(2, min(inputs // 2, width.bit_length()) + 1)
    return next((k for k in sizes if inputs % k == 0 and inputs * 2**k == width * k), None)


def general_block(inputs: int, width: int) -> int | None:
    """Return the k of Lemma 9.2, rounded down: the largest k >= 2 with 2n * 2^k <= mk."""
    sizes = range(2, min(inputs, width.bit_length()) + 1)
    return max((k for k in sizes if 2 * inputs * 2**k <= width * k), default=None)


def slicing_count(classes: Sequence[int]) -> int:
    """Return Theorem 6.1's lower bound on the number of functions on a product of simplices.

    Each factor has `classes[i]` affinely independent points, and is sliced off in turn.

    >>> slicing_count([2, 3, 4])
    12348
    """
    count, points = 2, 1
    for size in classes:
        count *= (points + 1) ** (size - 1)
        points *= size
    return count


def enrichment(inputs: int, width: int, recipe: Recipe | None = None) -> Gadget:
    """Build the layer that codes blocks of k inputs one-hot, and copies the other inputs.

    Without a `recipe`, it is the balanced case wherever the sizes allow that.
    """
    if width < inputs:
        raise InputError(f"no injective layer takes {inputs} inputs to fewer units, as {width} is")
    check_shape([inputs, width])
    size = None if recipe == "general" else balanced_block(inputs, width)
    if size is None and recipe == "balanced":
        raise InputError(
            f"no block size k from 2 to n/2 has {inputs}/k = {width}/2^k, a whole number"
        )
    source = f"Theorem 9.1, {'balanced' if size else 'general'} case"
    size = size or general_block(inputs, width) or 0
    blocks = [range(end - size, end) for end in range(size, inputs + 1, size)] if size else []
    copied = range(len(blocks) * size, inputs)

    builder = Builder(inputs)
    cases = []
    shown_by: list[list[int]] = [[] for _ in range(inputs)]
    for block in blocks:
        for code in (binary(value, size) for value in range(2**size)):
            output = builder.indicator(block, code)
            cases.append(Guarantee(output, condition(block, code), 1, otherwise=0))
            for bit in (bit for bit, value in zip(block, code, strict=True) if value):
                shown_by[bit].append(output)
    for bit, output in zip(copied, builder.copy(copied), strict=True):
        cases.append(Guarantee(output, ((bit, 1),), 1, otherwise=0))
        shown_by[bit].append(output)
    cases += [Guarantee(output, (), 0) for output in range(len(cases), width)]
    builder.fill(width)

    # A map that can be undone is injective.
    decoder = Builder(width)
    for bit, outputs in enumerate(shown_by):
        cases.append(
            Guarantee(width + decoder.add(any_of(outputs), "or"), ((bit, 1),), 1, otherwise=0)
        )

    classes = [2] * len(copied) + [2**size] * len(blocks)
    functions = slicing_count(classes)
    lower, dimension = _bits_below(functions), sum(classes) - len(classes)
    layout = [f"codes {len(blocks)} x {size} inputs one-hot"] if blocks else []
    if copied:
        layout.append(f"copies {len(copied)}")
    notes = [
        f"The image has affine dimension {dimension:,}.",
        f"By Theorem 6.1 its capacity is at least {lower:,} bits; nm is {inputs * width:,}.",
    ]
    if width**2 > 2**inputs:
        notes.append("Theorem 9.1 assumes m <= 2^(n/2), which fails here; the figures above hold.")
    statement = f"the layer is injective, and {' and '.join(layout)}"
    promise = Promise(statement, tuple(cases), decoder.network())
    names = numbered("x", inputs)
    built = source, builder.network(), (inputs, width), promise, names, tuple(notes)
    return Gadget(*built, lower, dimension, functions=functions)


def _bits_below(count: int) -> float:
    """Return log2 of a count, rounded down to hundredths in integer arithmetic."""
    dropped = max(count.bit_length() - 64, 0)
    return (((count >> dropped) ** 100).bit_length() - 1 + 100 * dropped) / 100
