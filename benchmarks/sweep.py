"""Every command on a small and a large input, both ways of calling it, beside an alternative."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import alternatives as other
import numpy as np
import pandas as pd
from clock import capped, cpu_of, run
from page import table

import threshcap
from threshcap.api.keywords import flag_of

CAP = 20


class Case(NamedTuple):
    """`answer` takes our result to what `alternative` must return, if the two can be compared."""

    name: str
    command: str
    arguments: list[Any]
    options: dict[str, Any]
    peer: str = ""
    alternative: Callable[[], Any] | None = None
    answer: Callable[[Any], Any] | None = None


def write_table(path, rows, columns, categories=0, noise=0.0):
    """Measurements with three decimals and columns of text, labelled by a noisy hyperplane."""
    generator = np.random.default_rng(rows)
    frame = pd.DataFrame(generator.normal(size=(rows, columns)).round(3)).add_prefix("x")
    for k in range(categories):
        frame[f"kind{k}"] = generator.choice(["ash", "elm", "fir", "oak", "yew"], rows)
    points = pd.get_dummies(frame).to_numpy(float)
    sums = points @ generator.normal(size=points.shape[1]) + noise * generator.normal(size=rows)
    frame.assign(y=(sums > 0).astype(int))[abs(sums) > 0.01].to_csv(path, index=False)
    return path


def write_model(path, data):
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier

    points, labels = other.table(data)
    with warnings.catch_warnings(action="ignore"):  # It need not converge.
        model = MLPClassifier((32,), max_iter=5, random_state=0).fit(
            points[:2000], labels[:2000] * 1
        )
    path.write_bytes(
        to_onnx(model, np.float32(points[:1]), options={"zipmap": False}).SerializeToString()
    )
    return path


def table_cases(scratch) -> Iterator[Case]:
    for rows, columns in (150, 4), (50_000, 25):
        size, write = f"{rows:,} x {columns}", partial(write_table, rows=rows, columns=columns)
        clean, noisy = (
            write(scratch / f"clean{rows}.csv"),
            write(scratch / f"noisy{rows}.csv", noise=1),
        )
        mixed = write(scratch / f"mixed{rows}.csv", categories=4)
        for name, path, options, decide in [
            ("separable", clean, {}, other.table_is_separable),
            ("noisy", noisy, {}, other.table_is_separable),
            ("and text, --one-hot", mixed, {"one_hot": True}, other.table_is_separable),
            ("noisy, --weak", noisy, {"weak": True}, other.table_is_weakly_separable),
        ]:
            alternative = partial(decide, path)
            yield Case(
                f"{size} {name}", "realize", [path], options, "pandas, HiGHS", alternative, bool
            )
        model = write_model(scratch / f"{rows}.onnx", noisy)
        evaluate = partial(other.model_is_right, model, noisy)
        yield Case(
            f"a model on {size}",
            "verify",
            [model],
            {"against": noisy},
            "ONNX Runtime",
            evaluate,
            bool,
        )
    for planes, dimension in (8, 3), (18, 5):
        normals = np.random.default_rng(planes).integers(-9, 10, (planes, dimension))
        pd.DataFrame(normals).add_prefix("a").to_csv(path := scratch / f"{planes}.csv", index=False)
        name, alternative = f"{planes} planes in R^{dimension}", partial(other.regions, path)
        yield Case(name, "regions", [path], {}, "HiGHS", alternative, lambda r: r.count)


def cube_cases() -> Iterator[Case]:
    for literal, inputs in ("0x1ee9", 4), ("0x6c93a56987e1d2b4", 6):
        alternative = partial(other.least_width, literal, inputs)
        yield Case(f"{inputs} inputs", "width", [literal], {}, "z3", alternative, lambda r: r.upper)
    yield Case("3 inputs", "synthesize", ["0x6b"], {})
    yield Case("5 inputs", "synthesize", ["0x6c93a569"], {})
    for inputs, width in (3, 2), (4, 3):
        arch, tables = f"{inputs}-{width}-1", partial(other.network_tables, inputs, width)
        size = partial(lambda tables: len(tables()), tables)
        yield Case(arch, "count", [arch], {}, "NumPy", size, lambda r: r.count)
        yield Case(arch, "functions", [arch], {}, "NumPy", size, len)
        yield Case(
            f"{inputs} inputs",
            "census",
            [inputs],
            {},
            "NumPy",
            partial(other.census, inputs),
            lambda r: [w.functions for w in r.widths.values()],
        )
        alternative = partial(other.vc_dimension, inputs, 2)
        yield Case(
            f"{inputs}-2-1", "vcdim", [f"{inputs}-2-1"], {}, "NumPy", alternative, lambda r: r.lower
        )
    yield Case("7-1, --classes np", "count", ["7-1"], {"classes": "np"})
    for inputs, sizes, trials in (5, (8, 12, 16), 20), (40, (60, 80, 100), 60):
        options = {"points": ",".join(map(str, sizes)), "trials": trials}
        alternative = partial(other.storage, inputs, sizes, trials)
        yield Case(
            f"{inputs}-1, {trials} trials",
            "storage",
            [f"{inputs}-1"],
            options,
            "HiGHS",
            alternative,
        )


def symbolic_cases() -> Iterator[Case]:
    for name, text, names, claim in [
        (
            "two variables",
            "a^3 + b^3 >= a*b*(a + b)",
            "a b",
            lambda a, b: a**3 + b**3 >= a * b * (a + b),
        ),
        (
            "four variables",
            "(a + b + c + d)^3 <= 16*(a^3 + b^3 + c^3 + d^3)",
            "a b c d",
            lambda *xs: sum(xs) ** 3 <= 16 * sum(x**3 for x in xs),
        ),
    ]:
        options = {"assume": f"{', '.join(names.split())} > 0"}
        yield Case(
            name, "prove", [text], options, "z3", partial(other.proved_by_z3, claim, names), bool
        )
    for command, text, function in [
        ("maximize", "x*(3 - x)", lambda x: x * (3 - x)),
        ("minimize", "x^5 - 5*x^2 + x", lambda x: -(x**5) + 5 * x**2 - x),
    ]:
        alternative = partial(lambda f: float(other.maximum_by_sympy(f, 3)), function)
        yield Case(
            text, command, [text], {"over": "x", "assume": "0 <= x <= 3"}, "sympy", alternative
        )
    for nodes in 50, 3000:
        options, alternative = {"nodes": nodes, "depth": 3}, partial(other.best_three_layers, nodes)
        yield Case(
            f"{nodes:,} nodes", "optimize", [], options, "NumPy", alternative, lambda r: r.estimate
        )
    for small, large in [
        (("bounds", "30-10-1"), ("bounds", "3072-1024-512-256-100")),
        (
            ("compare", "30-10-1", "30-5-5-1"),
            ("compare", "784-512-10", "784-256-256-10", "784-64-10"),
        ),
        (("gadget", "multiplex", "0xe8", "0x80"), ("gadget", "enrich", "14", "70")),
        (("paper", "4.4"), ("paper", "10")),
    ]:
        for command, *arguments in small, large:
            yield Case(" ".join(arguments), command, arguments, {})


def measurements(scratch):
    """Yield each case, its seconds as a command and from Python, and the alternative's seconds."""
    for case in [*table_cases(scratch), *cube_cases(), *symbolic_cases()]:
        function = getattr(threshcap, case.command)
        options = case.options | (
            {"jobs": 1} if "jobs" in function.__signature__.parameters else {}
        )

        def ask(function=function, arguments=case.arguments, options=options):
            result = function(*arguments, **options)
            return list(result) if isinstance(result, Iterator) else result

        ask()  # It compiles and imports. So does the alternative, where that is quick.
        flags = [
            word
            for name, value in options.items()
            for word in [flag_of(name), value][: 1 + (value is not True)]
        ]
        command = run(sys.executable, "-m", "threshcap", case.command, *case.arguments, *flags)
        (ours, result), theirs = cpu_of(ask), None
        if case.alternative:
            theirs, answer = capped(case.alternative, CAP)
            if theirs < 0.5:
                theirs, answer = min(cpu_of(case.alternative) for _ in range(2))
            assert answer is None or not case.answer or case.answer(result) == answer, case.name
        yield case, command.cpu, ours, theirs


def section(baseline, scratch):
    rows = []
    for case, command, ours, theirs in measurements(scratch):
        beside = ["", "", ""]
        if theirs:
            is_capped = theirs == CAP
            beside = [
                case.peer,
                f">{CAP}" if is_capped else f"{theirs:.3f}",
                f"{ours / theirs:.2f}",
            ]
        rows.append((case.command, case.name, f"{command:.2f}", f"{ours:.3f}", *beside))
    header = "Command", "Input", "As a command", "From Python", "Alternative", "Its time", "Ratio"
    return f"""Seconds. The alternatives, in `benchmarks/alternatives.py`, give no proof. The
ratio is our time from Python over theirs. [Networks](#networks-beside-other-tools) and
[circuits](#the-fewest-gates-beside-z3) have their peers in other sections.

{table(header, rows)}
A ratio is over 3 for one of two reasons. A question of under half a second is mostly the cost of
reading it, building exact evidence and checking that, and for `prove` of sympy's second opinion.
And `verify` of a model reads every decimal exactly, where pandas rounds to floats in C.
"""
