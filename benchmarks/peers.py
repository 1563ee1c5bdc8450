"""z3, SCIP and CP-SAT on the question "can this layered network give these points these labels?".

z3 is exact over unbounded weights. The other two need a bound on weights, and SCIP works in
floating point. A yes is replayed exactly; none of them proves a no. All break symmetry alike:
hidden units are off at the first point, and sorted by their first weight.
"""

from fractions import Fraction
from itertools import pairwise

# Cited, not recomputed: every threshold function of n inputs has integer weights up to this size.
CUBE_WEIGHT = {1: 1, 2: 1, 3: 2, 4: 3, 5: 5, 6: 9, 7: 18, 8: 42}


def weight_bound(points, fan_in, depth):
    """Return (largest weight needed, largest input value) for one layer."""
    top = max(map(max, points)) if depth == 0 else 1
    if top == 1:
        return CUBE_WEIGHT[fan_in], 1
    assert fan_in == 2
    assert min(map(min, points)) >= 0
    return 2 * top, top  # the sum of two neighbouring critical normals separates strictly


def replay(net, points, labels):
    """Check a network exactly. A unit is (weights, bias) and fires when w.x + b >= 0."""
    for x, label in zip(points, labels, strict=True):
        for layer in net:
            x = [int(sum(c * v for c, v in zip(w, x, strict=True)) + b >= 0) for w, b in layer]
        if x != [label]:
            return False
    return True


def solve_z3(arch, points, labels):
    import z3

    solver, acts, net = z3.SolverFor("QF_LRA"), points, []
    for depth, (fan_in, width) in enumerate(pairwise(arch)):
        units = [([z3.FreshReal() for _ in range(fan_in)], z3.FreshReal()) for _ in range(width)]
        out = [[z3.FreshBool() for _ in units] for _ in points]
        for x, row in zip(acts, out, strict=True):
            for (w, b), on in zip(units, row, strict=True):
                total = b + z3.Sum(
                    [z3.If(v, c, 0) if depth else v * c for c, v in zip(w, x, strict=True)]
                )
                solver.add(z3.Implies(on, total >= 0), z3.Or(on, total <= -1))
        if depth < len(arch) - 2:
            solver.add([z3.Not(on) for on in out[0]])
            solver.add([u[0][0] <= v[0][0] for u, v in pairwise(units)])
        acts = out
        net.append(units)
    solver.add([row[0] == bool(y) for row, y in zip(acts, labels, strict=True)])
    status = solver.check()
    if status != z3.sat:
        return "no" if status == z3.unsat else "unknown"
    model = solver.model()
    return evaluate(net, lambda v: model.eval(v, True).as_fraction())


def solve_scip(arch, points, labels):
    from ortools.linear_solver import pywraplp

    solver, acts, net = pywraplp.Solver.CreateSolver("SCIP"), points, []
    for depth, (fan_in, width) in enumerate(pairwise(arch)):
        bound, top = weight_bound(points, fan_in, depth)
        reach = bound * top * fan_in + 1
        big_m = 2 * reach + 1

        def product(weight, bit, depth=depth, bound=bound):
            if depth == 0:
                return weight * bit
            z = solver.NumVar(-bound, bound, "")
            solver.Add(z <= bound * bit)
            solver.Add(z >= -bound * bit)
            solver.Add(z <= weight + bound * (1 - bit))
            solver.Add(z >= weight - bound * (1 - bit))
            return z

        units = [
            (
                [solver.NumVar(-bound, bound, "") for _ in range(fan_in)],
                solver.NumVar(-reach, reach, ""),
            )
            for _ in range(width)
        ]
        out = [[solver.BoolVar("") for _ in units] for _ in points]
        for x, row in zip(acts, out, strict=True):
            for (w, b), on in zip(units, row, strict=True):
                total = b + sum(map(product, w, x))
                solver.Add(total >= 0.5 - big_m * (1 - on))
                solver.Add(total <= -0.5 + big_m * on)
        if depth < len(arch) - 2:
            for on in out[0]:
                solver.Add(on == 0)
            for u, v in pairwise(units):
                solver.Add(u[0][0] <= v[0][0])
        acts = out
        net.append(units)
    for row, y in zip(acts, labels, strict=True):
        solver.Add(row[0] == y)
    status = solver.Solve()
    if status not in (solver.OPTIMAL, solver.FEASIBLE):
        return "no" if status == solver.INFEASIBLE else "unknown"
    return evaluate(net, lambda v: Fraction(v.solution_value()))


def solve_cpsat(arch, points, labels):
    from ortools.sat.python import cp_model

    model, acts, net = cp_model.CpModel(), points, []
    for depth, (fan_in, width) in enumerate(pairwise(arch)):
        bound, top = weight_bound(points, fan_in, depth)
        reach = bound * top * fan_in + 1

        def product(weight, bit, depth=depth, bound=bound):
            if depth == 0:
                return weight * bit
            z = model.new_int_var(-bound, bound, "")
            model.add(z == weight).only_enforce_if(bit)
            model.add(z == 0).only_enforce_if(~bit)
            return z

        units = [
            (
                [model.new_int_var(-bound, bound, "") for _ in range(fan_in)],
                model.new_int_var(-reach, reach, ""),
            )
            for _ in range(width)
        ]
        out = [[model.new_bool_var("") for _ in units] for _ in points]
        for x, row in zip(acts, out, strict=True):
            for (w, b), on in zip(units, row, strict=True):
                total = b + sum(map(product, w, x))
                model.add(total >= 0).only_enforce_if(on)
                model.add(total <= -1).only_enforce_if(~on)
        if depth < len(arch) - 2:
            model.add_bool_and([~on for on in out[0]])
            for u, v in pairwise(units):
                model.add(u[0][0] <= v[0][0])
        acts = out
        net.append(units)
    for row, y in zip(acts, labels, strict=True):
        model.add(row[0] == y)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return "no" if status == cp_model.INFEASIBLE else "unknown"
    return evaluate(net, solver.value)


def evaluate(net, value):
    return [[([value(c) for c in w], value(b)) for w, b in layer] for layer in net]


SOLVERS = {"z3": solve_z3, "CP-SAT": solve_cpsat, "SCIP": solve_scip}


def verdict(solver, arch, points, labels):
    net = SOLVERS[solver](arch, points, labels)
    if isinstance(net, str):
        return net
    return "yes" if replay(net, points, labels) else "wrong"
