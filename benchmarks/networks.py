"""Networks on planted, random and real data, beside z3, CP-SAT, SCIP and scikit-learn.

Cases count as solved within one limit on CPU time. Ours includes the checker; a peer's includes
stating its model, but not our replay of its network. `python networks.py SECONDS [NAME...]` runs it
alone.
"""

import os
import signal
import sys
import time
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import peers
from clock import capped
from sklearn import datasets

import threshcap
from threshcap.text.tables import TextTable

LIMIT = 10
Z3_PATIENCE = 3  # z3 runs on for this many limits, so that the lead over it can be measured.
PEERS = "z3", "CP-SAT", "SCIP", "scikit-learn"
TOOLS = "threshcap", *PEERS
PICTURE = Path(__file__).parent.parent / "docs" / "results" / "cases-solved.png"


class Case(NamedTuple):
    name: str
    answer: str
    arch: list[int]
    points: list[list[int]]
    labels: list[int]
    options: dict


def case(name, answer, arch, points, labels, **options):
    flags = "".join(f", {key.replace('_', '-')} {value}" for key, value in options.items())
    rows, widths = np.rint(points).astype(int).tolist(), list(map(int, arch.split("-")))
    title = f"{name}, {len(rows):,} rows, {arch}{flags}"
    return Case(title, answer, widths, rows, np.asarray(labels, int).tolist(), options)


def planted(arch, rows, **options):
    """Random points, labelled by a random network in which every unit fires on a fair share."""
    generator, widths = np.random.default_rng(rows), list(map(int, arch.split("-")))
    points = values = np.rint(30 * generator.normal(size=(rows, widths[0])))
    for depth, shape in enumerate(pairwise(widths)):
        weights = generator.normal(size=shape)
        if depth:  # No hidden unit is nearly idle.
            weights += np.sign(weights)
        if "weights" in options:
            weights = np.rint(weights).clip(-1, 1)
        weights *= generator.random(shape).argsort(axis=0) < options.get("fan_in", shape[0])
        sums, share = values @ weights, 0.15 if "readout" in options else 0.5
        sums -= np.quantile(sums, share, axis=0, method="lower") + 1e-6
        values = sums.clip(0) if "hidden" in options else sums >= 0
        if "readout" in options:
            return case("planted", "yes", arch, points, values.all(axis=1), **options)
    return case("planted", "yes", arch, points, sums[:, 0] >= 0, **options)


def random_labels(answer, arch, rows):
    generator = np.random.default_rng(rows)
    points = 100 * generator.normal(size=(rows, int(arch.partition("-")[0])))
    return case("random labels", answer, arch, points, generator.integers(2, size=rows))


def random_table(answer, arch):
    cube = list(product((0, 1), repeat=int(arch.partition("-")[0])))
    labels = np.random.default_rng(0).integers(2, size=len(cube))
    return case("random truth table", answer, arch, cube, labels)


def cases():
    iris, digits = datasets.load_iris(), datasets.load_digits()
    diabetes = datasets.load_diabetes(scaled=False)
    moons, halves = datasets.make_moons(200, noise=0.2, random_state=1)
    real = {
        "iris, versicolor": (10 * iris.data, iris.target == 1),
        "digits, odd": (digits.data, digits.target % 2),
        "diabetes, above the median": (10 * diabetes.data, diabetes.target > 140),
        "moons": (1000 * (moons + 2), halves),
    }

    def on(name, answer, arch, **options):
        return case(name, answer, arch, *real[name], **options)

    return [
        planted("5-2-1", 60),
        planted("10-3-1", 500),
        planted("8-6-1", 800),
        planted("20-5-1", 1000),
        planted("12-5-3-1", 600),
        planted("10-5-1", 800, hidden="relu"),
        planted("16-4-1", 300, weights="ternary"),
        planted("16-4-1", 400, fan_in=4),
        planted("12-5-1", 800, readout="and"),
        random_table("yes", "6-5-1"),
        random_table("yes", "8-11-1"),
        random_labels("yes", "10-6-1", 150),
        on("iris, versicolor", "yes", "4-3-1"),
        on("digits, odd", "yes", "64-4-1"),
        on("digits, odd", "yes", "64-3-1", hidden="relu"),
        on("diabetes, above the median", "yes", "10-14-1"),
        on("moons", "yes", "2-9-1"),
        random_table("no", "6-3-1"),
        random_table("no", "7-4-1"),
        random_labels("no", "3-2-1", 30),
        random_labels("no", "4-3-1", 60),
        random_labels("no", "10-2-1", 80),
        on("diabetes, above the median", "no", "10-2-1"),
        on("moons", "no", "2-3-1"),
    ]


def attempt(tool, case):
    """Return the tool's CPU seconds and its verdict."""
    start = time.process_time()
    if tool == "threshcap":
        result = threshcap.realize(
            case.points, case.labels, arch=case.arch, jobs=1, progress=False, **case.options
        )
        assert result.basis == "certified", case.name
        return time.process_time() - start, result.verdict
    found = peers.answer(tool, case.arch, case.points, case.labels, **case.options)
    seconds = time.process_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)  # Our replay is not on the peer's time.
    return seconds, peers.judged(found, case.points, case.labels, case.options.get("hidden"))


def seconds_to_solve(tool, case, limit):
    """The CPU time of a right answer, or None."""
    if tool == "scikit-learn" and case.answer == "no":  # It would only train for ever.
        return None
    seconds, verdict = capped(partial(attempt, tool, case), limit)[1] or (None, None)
    assert tool != "threshcap" or verdict in (None, case.answer), case.name
    return seconds if verdict == case.answer else None


def draw(times, limit, path):
    from matplotlib.figure import Figure

    figure = Figure((6.8, 3.6), dpi=130, layout="constrained")
    axes, total = figure.subplots(), len(times["threshcap"])
    for tool, style in zip(TOOLS, ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))), strict=True):
        solved = sorted(filter(None, times[tool]))
        counts = [*range(len(solved) + 1), len(solved)]
        label = f"{tool}: {len(solved)}" + ", with proofs checked" * (tool == "threshcap")
        axes.step([1e-4, *solved, limit], counts, where="post", ls=style, lw=2, label=label)
    axes.set(xscale="log", xlim=(0.002, limit), ylim=(-0.3, total + 0.5))
    axes.set(xlabel="CPU seconds for each case", ylabel=f"cases solved, of {total}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.locator_params(axis="y", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(path)


def section(limit=LIMIT, chosen=(), picture=PICTURE):
    """Run the cases whose names hold any `chosen` text, draw the picture, and return Markdown."""
    warm = random_labels("no", "4-3-1", 46)
    attempt("threshcap", warm)  # These load the libraries, and compile the kernels.
    for peer in PEERS:
        peers.verdict(peer, [1, 1, 1], [(0,), (1,)], [0, 1])
    run = [each for each in cases() if not chosen or any(text in each.name for text in chosen)]
    limits = dict.fromkeys(TOOLS, limit) | {"z3": Z3_PATIENCE * limit}
    spent = {tool: [seconds_to_solve(tool, each, limits[tool]) for each in run] for tool in TOOLS}
    times = {tool: [s if s and s <= limit else None for s in spent[tool]] for tool in TOOLS}
    draw(times, limit, picture)
    solved = {tool: sum(map(bool, times[tool])) for tool in TOOLS}
    pairs = zip((each or limits["z3"] for each in spent["z3"]), times["threshcap"], strict=True)
    leads = [z3 / (ours or limit) for z3, ours in pairs if z3 >= 1]
    lead = geometric_mean(leads or [1])
    if solved["threshcap"] < 2 * max(solved[peer] for peer in PEERS):
        print("networks MISSED the target of twice the cases of any peer", file=sys.stderr)
    if lead < 100:
        print("networks MISSED a lead of 100 over z3", file=sys.stderr)
    rows = [
        [each.name, each.answer, *(f"{seconds:.3f}" if seconds else "-" for seconds in row)]
        for each, *row in zip(run, *times.values(), strict=True)
    ]
    table = TextTable(
        ("Case", "Answer", *TOOLS), [*rows, ["Solved", "", *map(str, solved.values())]]
    )
    return f"""![Cases solved against time]({picture.name})

CPU seconds, and a dash for no right answer within {limit:g} s. threshcap's include the check of its
proof. The peers give no proof, CP-SAT and SCIP search only bounded weights, and scikit-learn takes
only plain and ReLU units and never says no. On the {len(leads)} cases where z3 needs a second or
more, threshcap is at least {lead:.0f} times as fast in the geometric mean. For that figure z3 runs
for up to {limits["z3"]:g} s, and a case that it does not end counts as that time.

{table.markdown()}"""


if __name__ == "__main__":
    print(section(float(sys.argv[1]) if sys.argv[1:] else LIMIT, sys.argv[2:]))
