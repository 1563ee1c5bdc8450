"""Whatever the checker accepts about a tiny wiring is true, of all the steps that could be tried.

The lemmas on shattering and on bounds have many side conditions. The search never tries to get
round them, so this does.
"""

import os
from contextlib import suppress
from itertools import combinations, permutations, product
from math import log2
from random import Random

import pytest

from support import brute, wirings
from support.certificates import header
from threshcap.proofs.checker import check_steps
from threshcap.proofs.checker.bounds.judge import capacity_of
from threshcap.proofs.checker.fields import Invalid

SEEDS = range(int(os.environ.get("THRESHCAP_SEEDS", 60)))


def drawn(random, make):
    while not (network := make(random)).is_small:
        pass
    return network


def listed(network):
    units = [
        {"sources": list(unit.sources), **unit.kind.fields}
        | ({} if unit.group == node else {"shares": unit.group})
        for node, unit in enumerate(network.units, network.inputs)
    ]
    return {"inputs": network.inputs, "units": units, "outputs": list(network.outputs)}


def chain_of_gates(random):
    """A unit on all the inputs, idle units, and then a path that may read them."""
    units = [((0, 1), wirings.random_kind(random))]
    units += [((0,), wirings.random_kind(random)) for _ in range(2)]
    for previous in (2, 5):
        kind = random.choice([wirings.Kind(gate=gate) for gate in wirings.GATES] + [units[1][1]])
        others = random.sample([0, 2, 3, 3, 4, 4], random.randrange(3))
        units.append((tuple(sorted({previous, *others})), kind))
    return wirings.Network(2, tuple(wirings.Unit(*u, k) for k, u in enumerate(units, 2)), (6,), {})


@pytest.mark.parametrize("seed", SEEDS)
def test_every_construction_of_shattered_points(seed):
    random = Random(seed)
    network = drawn(random, [chain_of_gates, wirings.random_graph, wirings.random_layers][seed % 3])
    network = network._replace(outputs=network.outputs[-1:])
    size, (output,) = network.inputs, network.outputs
    axes = [tuple(int(j == k) for j in range(size)) for k in range(size)]
    opposite = [tuple(-x for x in axis) for axis in axes]
    sets = [axes[:1], axes, opposite, [*axes, (0,) * size], [*axes, *opposite][:4]]
    earlier = range(size, output)
    paths = [[*path, output] for k in range(3) for path in combinations(earlier, k)]
    uses = [
        ([output], []),
        *((u, p) for p in paths for k in (1, 2) for u in combinations(earlier, k)),
    ]
    for points, (units, path) in product(sets, uses):
        texts = [list(map(str, point)) for point in points]
        claim = header(kind="shattering", architecture=listed(network), points=texts)
        plane = ["0"] * len(brute.features(axes[0], network.units[units[0] - size].kind))
        faces = [[{"rows": list(range(1, len(points) + k)), "plane": plane}] for k in (0, 1)]
        steps = [
            {"rule": "axes"},
            {"rule": "sweep"},
            *({"rule": "faces", "faces": f} for f in faces),
        ]
        for step in steps if set(units).isdisjoint(path) else ():
            if check_steps(claim, [step | {"units": list(units), "path": path}]).fault is None:
                assert len(network.functions(points)) == 2 ** len(points), (step, units, path)


def arguments(inputs, depth):
    yield from ({"rule": "gated", "layer": layer} for layer in range(2, depth + 1))
    for last in range(2, depth + 1):
        for carried in range(inputs + 1):
            sizes = {"carried": [inputs] + [carried] * (last - 2), "selectors": [0] * (last - 1)}
            yield {"rule": "plan", "first": last, "last": last, **sizes}
    yield from ({"rule": rule} for rule in ("outputs", "layers", "formula"))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_argument_for_a_bound(seed):
    random = Random(seed)
    network = drawn(random, wirings.random_graph if seed % 3 == 0 else wirings.random_layers)
    while network.inputs > 2 and len(network.units) > 2:
        network = drawn(random, wirings.random_layers)
    options, inputs = network.options, network.inputs
    steps = [{"rule": rule} for rule in ("units", "rough", "constants")]
    if isinstance(options["arch"], tuple):
        claim = {"architecture": list(options["arch"]), "unit": network.units[0].kind.fields}
        claim |= {key: options[key] for key in ("skip", "readout") if options[key]}
        for step in arguments(inputs, len(options["arch"])):
            steps += [step, {"rule": "contained", "step": step}]
            steps += [{"rule": "merged", "layers": ends, "step": step} for ends in ([], [2], [3])]
    else:
        claim, nodes = {"architecture": listed(network)}, range(inputs, inputs + len(network.units))
        copies = [[], *([list(pair)] for pair in product(nodes, range(3)))]
        columns = [list(c) for k in range(inputs) for c in combinations(range(inputs), k + 1)]
        above = [[[n] for n in order] for k in (1, 2) for order in permutations(nodes, k)]
        for copy, read, layers in product(copies, columns, [*above, [list(network.outputs)]]):
            parts = ({"layers": [read, *layers], "step": s} for s in arguments(len(read), 2))
            steps += [{"rule": "embedded", "copies": copy, "parts": [part]} for part in parts]
    capacity = capacity_of(claim | {"points": {"cube": inputs}})
    bits = log2(len(network.functions(brute.cube(inputs))))
    for step in steps:
        with suppress(Invalid):
            side, proved, _ = capacity.end(step)
            assert proved <= bits + 1e-9 if side == "lower" else proved >= bits - 1e-9, step
