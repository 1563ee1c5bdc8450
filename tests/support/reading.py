"""Short ways to run the readers and to look at what they give."""

import io
from unittest import mock

import pytest

from threshcap import InputError
from threshcap.models.formats.read import Reading, read_labelled, read_points


def read(source, labels=None, **options):
    return read_labelled(source, labels, Reading(**options))


def piped(content):
    """Put text or bytes on standard input for the length of a with block."""
    content = content.encode() if isinstance(content, str) else content
    return mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


def read_piped(content, **options):
    with piped(content):
        return read("-", **options)


def points_piped(content, **options):
    with piped(content):
        return read_points("-", Reading(**options))


def coordinates(points):
    return [points.point(row) for row in range(len(points))]


def truth_tables(data):
    """Each output's labels as text, in the order of the rows."""
    return ["".join("01-"[label] for label in column) for column in data.labels.T.tolist()]


def cube(inputs):
    return [tuple(row >> bit & 1 for bit in range(inputs)) for row in range(2**inputs)]


def complaint(reader, *arguments, **options):
    with pytest.raises(InputError) as caught:
        reader(*arguments, **options)
    (line,) = str(caught.value).splitlines()
    return line
