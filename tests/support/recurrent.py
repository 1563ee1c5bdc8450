"""The functions of a small recurrent graph, by running it with every choice of units."""

from functools import cache
from itertools import product


@cache
def _tables(fan_in):
    """Every threshold function of up to three bits, as a dict."""
    points = list(product((0, 1), repeat=fan_in))
    tables = {
        tuple(int(sum(w * x for w, x in zip(weights, p, strict=True)) >= cut) for p in points)
        for weights in product(range(-2, 3), repeat=fan_in)
        for cut in range(-4, 5)
    }
    return [dict(zip(points, table, strict=True)) for table in tables]


def recurrent_functions(graph, nodes, steps):
    """Each function is a tuple of outputs for each first state of `nodes`, in product order."""
    fed = [node for node in nodes if graph.pred[node]]
    outputs = [node for node in nodes if graph.nodes[node].get("output")] or nodes
    found = set()
    for tables in product(*(_tables(graph.in_degree(node)) for node in fed)):
        function = []
        for bits in product((0, 1), repeat=len(nodes)):
            state = dict(zip(nodes, bits, strict=True))
            for _ in range(steps):
                state = state | {
                    node: table[tuple(state[source] for source in graph.pred[node])]
                    for node, table in zip(fed, tables, strict=True)
                }
            function.append(tuple(state[node] for node in outputs))
        found.add(tuple(function))
    return found
