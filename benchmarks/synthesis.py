"""The fewest gates of small circuits, by threshcap and by z3."""

from functools import partial
from itertools import count, product

from clock import capped, cpu_of

import threshcap

Z3_CAP = 60
FULL_ADDER, TWO_BIT_ADDER = (0x96, 0xE8), (0x5A5A, 0x936C, 0xEC80)

# The name, the number of inputs, the truth tables, and the fan-in.
CIRCUITS = [
    *(("full adder", 3, FULL_ADDER, fan_in) for fan_in in (None, 3)),
    *(("2-bit adder", 4, TWO_BIT_ADDER, fan_in) for fan_in in (None, 3)),
    *(("parity of 4", 4, [0x6996], fan_in) for fan_in in (None, 3)),
    *((f"{table:#x}", 4, [table], fan_in) for table in (0x797D, 0x44DC) for fan_in in (None, 3)),
    ("0x9f76", 4, [0x9F76], 3),
    ("0xaa99e079", 5, [0xAA99E079], None),
    ("majority of 3", 3, [0xE8], 2),
    ("parity of 3", 3, [0x96], 2),
]


def z3_has_circuit(gates, points, labels, fan_in):
    """Each gate has real weights on the inputs and all earlier gates, and may be any output.

    A gate that is no output is off at the first point, and the last gate is an output.
    """
    import z3

    solver, values = z3.Solver(), [[z3.BoolVal(bool(x)) for x in point] for point in points]
    selectors = [[z3.FreshBool() for _ in labels[0]] for _ in range(gates)]
    for chosen in selectors:
        weights, bias = [z3.FreshReal() for _ in values[0]], z3.FreshReal()
        if fan_in:
            wires = [z3.FreshBool() for _ in weights]
            solver.add([z3.Or(wire, w == 0) for wire, w in zip(wires, weights, strict=True)])
            solver.add(z3.AtMost(*wires, fan_in))
        for row, wanted in zip(values, labels, strict=True):
            total = bias + z3.Sum([z3.If(x, w, 0) for x, w in zip(row, weights, strict=True)])
            fires = z3.FreshBool()
            solver.add(z3.Implies(fires, total >= 0), z3.Or(fires, total <= -1))
            solver.add([z3.Implies(s, fires == y) for s, y in zip(chosen, wanted, strict=True)])
            row.append(fires)
        solver.add(z3.Or(*chosen, z3.Not(values[0][-1])))
    solver.add([z3.Or(*own) for own in [*zip(*selectors, strict=True), selectors[-1]]])
    return solver.check() == z3.sat


def z3_fewest_gates(points, labels, fan_in):
    return next(k for k in count(len(labels[0])) if z3_has_circuit(k, points, labels, fan_in))


def measurements(scratch):
    """Yield each circuit's name, its gates, our seconds, and z3's seconds and answer."""
    threshcap.synthesize("parity:3")  # Imports are not timed.
    for name, inputs, tables, fan_in in CIRCUITS:
        points = [bits[::-1] for bits in product((0, 1), repeat=inputs)]
        labels = [[bool(table >> row & 1) for table in tables] for row in range(len(points))]
        ask = partial(threshcap.synthesize, points, labels, fan_in=fan_in, jobs=1)
        ours, result = cpu_of(partial(ask, cert=scratch / "c.jsonl"))
        theirs, gates = capped(partial(z3_fewest_gates, points, labels, fan_in), Z3_CAP)
        assert gates in (None, result.upper), name
        yield f"{name}, fan-in {fan_in or 'free'}", result.upper, ours, theirs, gates
