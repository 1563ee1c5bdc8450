"""Truth tables and covers (sums of products), shared by the readers of Boolean functions."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError, plural
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import told_apart
from threshcap.models.points import LabelledPoints, PointSet, check_cube_size, numbered

__all__ = [
    "Bytes",
    "check_function_size",
    "covered",
    "labelled_cube",
    "natural_order",
    "unpacked",
    "variable",
]

MAX_OUTPUTS = 1_000_000
MAX_VALUES = 2**26
MAX_COVERED = 2**31

Bytes = NDArray[np.uint8]

_AXIS: dict[str, int | slice] = {"0": 0, "1": 1, "-": slice(None)}


def check_function_size(inputs: int, outputs: int) -> None:
    check_cube_size(inputs)
    most = min(MAX_OUTPUTS, MAX_VALUES >> inputs)
    if not 1 <= outputs <= most:
        function = f"a function of {plural(inputs, 'input')}"
        raise InputError(f"{function} needs 1 to {most:,} outputs, not {outputs:,}")


def labelled_cube(
    labels: NDArray[Any],
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> LabelledPoints:
    """The function whose truth tables are the columns of `labels`."""
    points = PointSet.cube(len(labels).bit_length() - 1, told_apart(inputs))
    stem, amount = "f" if {"y", "y0"} & set(inputs) else "y", labels.shape[1]
    names = told_apart(outputs) or ((stem,) if amount == 1 else numbered(stem, amount, first=0))
    return LabelledPoints(points, labels.astype(np.int8), names, tuple(notes))


def variable(index: int, inputs: int) -> int:
    """The truth table of input number `index`, as the bits of one integer.

    Such tables combine with & | ^ and ~. Bits from 2**inputs upwards are ignored.

    >>> hex(variable(0, 3))
    '0xaa'
    """
    run = 2**index
    return int(("1" * run + "0" * run) * 2 ** (inputs - index - 1), 2)


def unpacked(table: int, inputs: int) -> Bytes:
    """The 2**inputs lowest bits of an integer, as an array of zeros and ones."""
    size = 2**inputs
    packed = (table & (1 << size) - 1).to_bytes((size + 7) // 8, "little")
    return np.unpackbits(np.frombuffer(packed, dtype=np.uint8), count=size, bitorder="little")


def covered(cubes: Sequence[str], marks: Bytes, inputs: int) -> Bytes:
    """Evaluate a cover on every point of the Boolean cube.

    Cube k, such as "1-0", carries the flags `marks[k]`, one byte for each output. A point gets
    the bitwise or of the flags of all the cubes that contain it.
    """
    outputs = marks.shape[1]
    if sum(1 << cube.count("-") for cube in cubes) * outputs > MAX_COVERED:
        raise InputError(f"the rows spell out more values than the limit of {MAX_COVERED:,}")
    result = np.zeros((2,) * inputs + (outputs,), dtype=np.uint8)
    for cube, mark in zip(cubes, marks, strict=True):
        part = result[tuple(map(_AXIS.__getitem__, reversed(cube)))]
        part |= mark
        spend(10 + part.size // 100)
    return result.reshape(-1, outputs)


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """The sort key that puts x2 before x10."""
    parts = re.split(r"([0-9]+)", name)
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[k]), digits[k]) if k % 2 else (0, p) for k, p in enumerate(parts)], name
