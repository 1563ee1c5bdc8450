"""The sections on deciding: one neuron, truth tables, refutations, circuits and voting rules."""

import json
from functools import partial
from itertools import product
from random import Random
from statistics import geometric_mean

import evaluation
import neurons
import past_exact_search
import peers
import refutations
import synthesis
from clock import capped, cpu_of, run
from page import HERE, PROGRAM, REFERENCE, check_target, judged, table, timed_table

import threshcap

Z3_CAP = 30
PARITY_OF_6 = 0x6996966996696996
NICE = (
    "[255; 29x4,27x2,14,13,12x5,10x3,7x5,4x5,3] & [14; 1x27] & [62%; 823,634,609,591,445,381,216,"
    "164,112,106,106,103,101,91,83,77,54,54,53,43,34,23,20,13,8,5,4]"
)


def six_input_instances():
    """Random truth tables, and parity with a few labels flipped."""
    for width, seed in product((3, 4), range(4)):
        bits = Random(seed).getrandbits(64)
        yield {"name": f"random {seed}, 6-{width}-1", "arch": [6, width, 1], "hex": hex(bits)}
    for flips in 1, 2, 3:
        bits = PARITY_OF_6 ^ sum(1 << row for row in Random(flips).sample(range(64), flips))
        yield {"name": f"parity, {flips} flipped, 6-4-1", "arch": [6, 4, 1], "hex": hex(bits)}


def beside_z3(instances, scratch, target):
    rows, gains = [], []
    threshcap.realize("parity:5", arch="5-4-1", jobs=1)  # These load the libraries.
    peers.verdict("z3", [1, 1], [(0,), (1,)], [0, 1])
    for instance in instances:
        arch, points, labels = instance["arch"], instance.get("points"), instance.get("labels")
        if points is None:
            points = [bits[::-1] for bits in product((0, 1), repeat=arch[0])]
            labels = [int(instance["hex"], 16) >> row & 1 for row in range(len(points))]
        ask = partial(threshcap.realize, points, labels, arch=arch, jobs=1, progress=False)
        ours, result = cpu_of(partial(ask, cert=scratch / "c.jsonl"))
        theirs, answer = capped(partial(peers.verdict, "z3", arch, points, labels), Z3_CAP)
        assert {answer, instance.get("answer")} <= {None, result.verdict}, instance["name"]
        by_z3 = f"{theirs:.2f}" if answer else f">{theirs}"
        rows.append(
            (instance["name"], result.verdict, f"{ours:.2f}", by_z3, f"{theirs / ours:.1f}")
        )
        gains += [theirs / ours] * (theirs >= 0.5)
    lead = geometric_mean(gains)
    check_target(rows[0][0], lead >= target, f"{target} times the speed of z3")
    return (
        "Seconds. threshcap's include writing the proof and checking it; z3 gives none.\n\n"
        + table(("Question", "Answer", "threshcap", "z3", "Speed-up"), rows)
        + f"\nOver the {len(gains)} that take z3 0.5 s or more, the geometric mean is "
        f"**{lead:.1f}**, with a time-out counted as {Z3_CAP} s.\n"
    )


def small_networks(baseline, scratch):
    return beside_z3(json.loads((REFERENCE / "instances.json").read_text()), scratch, 20)


def six_inputs(baseline, scratch):
    return beside_z3(six_input_instances(), scratch, 30)


def certified_noes(baseline, scratch):
    rows = timed_table(baseline, refutations.measurements(PROGRAM, scratch))
    return f"{rows}\nWhole processes, with the check.\n"


def one_neuron(baseline, scratch):
    rows = []
    baseline.unit()
    for name, ours, peer, theirs, most_b, most_ratio in neurons.measurements():
        check_target(name, not most_ratio or ours <= most_ratio * theirs, f"{most_ratio} x {peer}")
        timed = judged(name.replace("`", ""), ours, baseline.unit(), most_b)
        rows.append((*timed, peer, f"{theirs:.2f}"))
    return (
        "A call from Python on an array, with the check. The peers prove nothing: scikit-learn "
        "fits in floating point, and may leave errors on rows that separate.\n\n"
        + table(("Question", "Seconds", "B", "Peer", "Its seconds"), rows)
    )


def evaluating(baseline, scratch):
    rows = []
    for name, ours, theirs, most in evaluation.measurements():
        check_target(name, ours <= most * theirs, f"{most} times NumPy's time")
        rows.append((name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.1f}"))
    header = "Network", "Exact", "NumPy's floats", "Ratio"
    return f"Seconds of `Network.evaluate`, the least of three runs.\n\n{table(header, rows)}"


def fewest_gates(baseline, scratch):
    rows = []
    baseline.unit()
    for name, gates, ours, theirs, their_gates in synthesis.measurements(scratch):
        _, seconds, multiple = judged(name, ours, baseline.unit(), 5)
        check_target(name, theirs < 1 or theirs >= 10 * ours, "10 times the speed of z3")
        by_z3 = f"{theirs:.2f}" if their_gates else f">{theirs}"
        rows.append((name, gates, seconds, multiple, by_z3, f"{theirs / ours:.1f}"))
    return (
        "Seconds. threshcap's include writing the proof and checking it; z3 gives none.\n\n"
        + table(("Circuit", "Gates", "threshcap", "B", "z3", "Speed-up"), rows)
    )


def larger_circuits(baseline, scratch):
    header = "Circuit", "threshcap", "ABC", "ABC's seconds"
    return (
        f"Gates after {past_exact_search.SECONDS} seconds, from a table. ABC's are the fewest in "
        "five rounds of `dc2; dc2; dch; amap -m; mfs2`, on all threshold gates of that fan-in, "
        f"with free inverters.\n\n{table(header, past_exact_search.circuit_rows(scratch))}"
    )


def large_functions(baseline, scratch):
    comparator = HERE.parent / "examples" / "comparator.bench"
    questions = [
        ("a 32-bit comparator, as a netlist", "yes", [comparator, "--output", "greater"]),
        ("the EU Council's Nice rule, 27 players", "no", [NICE]),
        ("the US federal rule, 537 players", "no", [past_exact_search.RULES["US federal law"]]),
    ]

    def measurements():
        for name, verdict, arguments in questions:
            done = run(PROGRAM, "realize", *arguments, "--json")
            assert json.loads(done.out)["verdict"] == verdict, name
            yield f"realize, {name}", done.cpu, 30

    limited = table(("Question", "Answer", "Seconds"), past_exact_search.rule_rows())
    decided = timed_table(baseline, measurements())
    return f"Whole processes:\n\n{decided}\nThe best within a time limit:\n\n{limited}"
