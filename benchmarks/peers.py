"""Other tools on the question "can this layered network give these points these labels?".

z3 is exact over unbounded weights. CP-SAT and SCIP need a bound on weights, and SCIP works in
floating point. All three get one formulation, in which hidden units are sorted by their first
weight and, where negation is free, are off at the first point. scikit-learn trains until a network
fits. A yes is replayed exactly; none of them proves a no. The options are those of `realize`.
"""

import warnings
from fractions import Fraction
from itertools import pairwise

# Cited, not recomputed: every threshold function of n inputs has integer weights up to this size.
CUBE_WEIGHT = {1: 1, 2: 1, 3: 2, 4: 3, 5: 5, 6: 9, 7: 18, 8: 42}
GUESSED_WEIGHT = 1000
MAX_RESTARTS = 100_000


def weight_bound(largest_input, fan_in):
    """The largest weight needed, or a guess where none is known."""
    if largest_input == 1:
        return CUBE_WEIGHT.get(fan_in, GUESSED_WEIGHT)
    # In the plane, the sum of two neighbouring critical normals separates strictly.
    return 2 * largest_input if fan_in == 2 else GUESSED_WEIGHT


class Z3:
    def __init__(self):
        import z3

        self.z3, self.solver = z3, z3.SolverFor("QF_LRA")
        self.add, self.bit, self.total = self.solver.add, z3.FreshBool, z3.Sum

    def number(self, bound, is_integer=False):
        x = self.z3.FreshReal()
        if is_integer:
            self.add(self.z3.Or([x == value for value in range(-bound, bound + 1)]))
        return x

    def product(self, x, bit, bound):
        return self.z3.If(bit, x, self.z3.RealVal(0))

    def count(self, bits):
        return self.total([self.product(1, bit, 1) for bit in bits])

    def nonnegative_if(self, bit, value, total, reach):
        self.add(self.z3.Implies(bit == bool(value), total >= 0))

    def fix(self, bit, value):
        self.add(bit == bool(value))

    def solve(self):
        if (status := self.solver.check()) != self.z3.sat:
            return "no" if status == self.z3.unsat else "unknown"
        model = self.solver.model()
        return lambda x: model.eval(x + self.z3.RealVal(0), True).as_fraction()


class CpSat:
    total = count = staticmethod(sum)

    def __init__(self):
        from ortools.sat.python import cp_model

        self.cp_model, self.model = cp_model, cp_model.CpModel()
        self.add = self.model.add

    def bit(self):
        return self.model.new_bool_var("")

    def number(self, bound, is_integer=False):
        return self.model.new_int_var(-bound, bound, "")

    def product(self, x, bit, bound):
        z = self.number(bound)
        self.add(z == x).only_enforce_if(bit)
        self.add(z == 0).only_enforce_if(~bit)
        return z

    def nonnegative_if(self, bit, value, total, reach):
        self.add(total >= 0).only_enforce_if(bit if value else ~bit)

    def fix(self, bit, value):
        self.add(bit == value)

    def solve(self):
        solver, cp_model = self.cp_model.CpSolver(), self.cp_model
        solver.parameters.num_workers = 1
        if (status := solver.solve(self.model)) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return "no" if status == cp_model.INFEASIBLE else "unknown"
        return solver.value


class Scip:
    total = count = staticmethod(sum)

    def __init__(self):
        from ortools.linear_solver import pywraplp

        self.solver = pywraplp.Solver.CreateSolver("SCIP")
        self.add = self.solver.Add

    def bit(self):
        return self.solver.BoolVar("")

    def number(self, bound, is_integer=False):
        return self.solver.Var(-bound, bound, is_integer, "")

    def product(self, x, bit, bound):
        z = self.number(bound)
        for sign in 1, -1:
            self.add(sign * z <= bound * bit)
            self.add(sign * (z - x) <= bound * (1 - bit))
        return z

    def nonnegative_if(self, bit, value, total, reach):
        self.add(total >= -(2 * reach + 1) * (1 - bit if value else bit))

    def fix(self, bit, value):
        self.add(bit == value)

    def solve(self):
        solver = self.solver
        if (status := solver.Solve()) not in (solver.OPTIMAL, solver.FEASIBLE):
            return "no" if status == solver.INFEASIBLE else "unknown"
        return lambda x: x if isinstance(x, int) else Fraction(x.solution_value())


def formulate(model, arch, points, labels, weights=None, fan_in=None, readout=None, hidden=None):
    """State the question, and return each layer's weights and biases as the model's terms."""
    values, network = points, []
    largest = max(abs(x) for point in points for x in point)
    for depth, (sources, width) in enumerate(pairwise(arch)):
        is_last = depth == len(arch) - 2
        bound = 1 if weights == "ternary" else weight_bound(largest, sources)
        reach = bound * largest * sources + 1
        bits = [[model.bit() for _ in range(width)] for _ in points]
        if is_last and readout == "and":
            units = [([1] * sources, -sources)]
            totals = [[model.count(row) - sources] for row in values]
        elif is_last and hidden == "relu":  # A ReLU unit absorbs the size of its output weight.
            signs, bias = [model.bit() for _ in range(sources)], model.number(largest * sources)
            reach = largest * sources + 1
            units = [([2 * model.count([sign]) - 1 for sign in signs], bias)]
            totals = [
                [
                    bias
                    + model.total(
                        [
                            2 * model.product(x, sign, largest) - x
                            for x, sign in zip(row, signs, strict=True)
                        ]
                    )
                ]
                for row in values
            ]
        else:
            units = [
                ([model.number(bound, bool(weights)) for _ in range(sources)], model.number(reach))
                for _ in range(width)
            ]
            times = (
                (lambda w, x, bound=bound: model.product(w, x, bound))
                if depth
                else (lambda w, x: w * x)
            )
            totals = [
                [b + model.total(list(map(times, w, row))) for w, b in units] for row in values
            ]
            for w, _ in units if fan_in else ():
                wires = [model.bit() for _ in w]
                for weight, wire in zip(w, wires, strict=True):
                    model.nonnegative_if(wire, 0, weight, bound)
                    model.nonnegative_if(wire, 0, -weight, bound)
                model.add(model.count(wires) <= fan_in)
        is_relu = hidden == "relu" and not is_last
        for row, row_totals in zip(bits, totals, strict=True):
            for bit, total in zip(row, row_totals, strict=True):
                model.nonnegative_if(bit, 1, total, reach)
                model.nonnegative_if(bit, 0, -total - int(not is_relu), reach)
        for bit in bits[0] if not (is_last or is_relu or readout) else ():
            model.fix(bit, 0)
        for (first, _), (second, _) in pairwise(units):
            model.add(first[0] <= second[0])
        values, largest = bits, 1
        if is_relu:
            largest = 2 * reach
            values = [
                [model.product(total, bit, largest) for total, bit in zip(*row, strict=True)]
                for row in zip(totals, bits, strict=True)
            ]
        network.append(units)
    for (bit,), label in zip(values, labels, strict=True):
        model.fix(bit, int(label))
    return network


def solved(model, arch, points, labels, **options):
    network = formulate(model, arch, points, labels, **options)
    if isinstance(value := model.solve(), str):
        return value
    # A threshold moves to the middle of its gap, which forgives SCIP's tolerance.
    shifts = [Fraction(options.get("hidden") != "relu", 2)] * (len(network) - 1) + [Fraction(1, 2)]
    return [
        [(list(map(value, w)), value(b) + shift) for w, b in layer]
        for layer, shift in zip(network, shifts, strict=True)
    ]


def trained(arch, points, labels, hidden=None, **others):
    """Restart an MLP until it fits. For threshold units its tanh units are made hard."""
    import numpy as np
    from sklearn.neural_network import MLPClassifier

    if others:
        return "unknown"
    warnings.simplefilter("ignore")
    mean, spread = np.mean(points, axis=0), np.std(points, axis=0) + 1e-9
    scaled = (points - mean) / spread
    for seed in range(MAX_RESTARTS):
        model = MLPClassifier(
            arch[1:-1], hidden or "tanh", solver="lbfgs", max_iter=500, random_state=seed
        ).fit(scaled, labels)
        values, layers = np.array(points), []
        for depth, (w, b) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
            if depth == 0:
                w, b = w / spread[:, None], b - mean / spread @ w
            elif not hidden:  # From the values -1 and 1 to 0 and 1.
                w, b = 2 * w, b - w.sum(axis=0)
            layers.append(zip(w.T.tolist(), b.tolist(), strict=True))
            sums = values @ w + b
            values = sums.clip(0) if hidden else sums >= 0
        if ((sums[:, 0] >= 0) == labels).all():
            return [[(list(map(Fraction, w)), Fraction(b)) for w, b in layer] for layer in layers]
    return "unknown"


def replay(network, points, labels, has_relu):
    """Check a network exactly. A unit is (weights, bias) and fires when w.x + b >= 0."""
    for x, label in zip(points, labels, strict=True):
        for layer in network:
            sums = [sum(c * v for c, v in zip(w, x, strict=True)) + b for w, b in layer]
            x = [max(0, total) if has_relu else int(total >= 0) for total in sums]
        if (sums[0] >= 0) != label:
            return False
    return True


MODELS = {"z3": Z3, "CP-SAT": CpSat, "SCIP": Scip}


def answer(peer, arch, points, labels, **options):
    """A network, "no" or "unknown"."""
    if peer == "scikit-learn":
        return trained(arch, points, labels, **options)
    return solved(MODELS[peer](), arch, points, labels, **options)


def judged(found, points, labels, hidden=None):
    if isinstance(found, str):
        return found
    return "yes" if replay(found, points, labels, hidden == "relu") else "wrong"


def verdict(peer, arch, points, labels):
    return judged(answer(peer, arch, points, labels), points, labels)
