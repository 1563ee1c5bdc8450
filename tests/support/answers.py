"""Strategies for questions, and checks of the answers that do not rely on the checker."""

import csv
from fractions import Fraction

import networkx as nx
from hypothesis import strategies as st

from support import brute

SMALL = st.fractions(-2, 2, max_denominator=2)
BITS = st.sampled_from((0, 1))
PARTIAL_BITS = st.sampled_from((0, 1, 0, 1, 0, 1, None))


def point_sets(dimension, most, least=1, coordinates=SMALL):
    return st.lists(st.tuples(*[coordinates] * dimension), min_size=least, max_size=most)


def columns(size, outputs=1, bits=PARTIAL_BITS):
    return st.tuples(*[st.tuples(*[bits] * size)] * outputs)


def rows_of(columns):
    return list(zip(*columns, strict=True))


def read_rows(path):
    rows = list(csv.reader(path.read_text().splitlines()))
    return [tuple(map(Fraction, row)) for row in rows if not row[0][0].isalpha()]


def graph_of(inputs, units):
    graph = nx.DiGraph()
    graph.add_nodes_from(range(inputs))
    for node, (sources, kind) in enumerate(units, inputs):
        graph.add_node(node, **kind._asdict())
        graph.add_edges_from((source, node) for source in sources)
    return graph


def assert_computes(result, points, labels):
    """`labels[output][row]`, where None is a don't-care."""
    network = result.to_json()["network"]
    for point, wanted in zip(points, rows_of(labels), strict=True):
        values = brute.evaluate(network, point)
        assert all(label in (None, value) for label, value in zip(wanted, values, strict=True))


def assert_is_witness(witness, points, labels):
    sums = []
    for label, side in enumerate((witness.negative, witness.positive)):
        assert all(t.multiplier > 0 and labels[t.row - 1] == label for t in side)
        lifted = [[t.multiplier * x for x in (*points[t.row - 1], 1)] for t in side]
        sums.append(list(map(sum, zip(*lifted, strict=True))))
    assert sums[0] == sums[1] != []
    assert len(witness.negative + witness.positive) <= len(points[0]) + 2
