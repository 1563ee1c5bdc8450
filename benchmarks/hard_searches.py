"""Searches on six and seven inputs: beside z3 on one core, and in shards on two."""

from functools import partial
from itertools import product
from random import Random

import peers
from clock import capped, cpu_of, run

import threshcap

Z3_CAP = 30
PARITY_OF_6 = 0x6996966996696996


def random_table(inputs, seed):
    return Random(seed).getrandbits(2**inputs)


def near_parity(flips):
    return PARITY_OF_6 ^ sum(1 << row for row in Random(flips).sample(range(64), flips))


# The name, the truth table and the hidden units.
SIX_INPUTS = [
    *((f"random {seed}", random_table(6, seed), width) for width in (3, 4) for seed in range(4)),
    *((f"parity, {flips} flipped", near_parity(flips), 4) for flips in (1, 2, 3)),
]

ESTIMATED = [("0x6513270e269e0d37f2a74de452e6b438", "7-5-1"), ("parity:7", "7-6-1")]
SHARDED = "0x96696996699696696996966996e92996", "7-5-1"  # Parity with a few labels flipped.


def beside_z3(scratch):
    """Yield each question's name, its answer, our seconds, and z3's seconds and answer."""
    points = [bits[::-1] for bits in product((0, 1), repeat=6)]
    for name, table, width in SIX_INPUTS:
        arch, labels = [6, width, 1], [table >> row & 1 for row in range(64)]
        ask = partial(threshcap.realize, points, labels, arch=arch, jobs=1)
        ours, result = cpu_of(partial(ask, cert=scratch / "c.jsonl"))
        theirs, answer = capped(partial(peers.verdict, "z3", arch, points, labels), Z3_CAP)
        assert answer in (None, result.verdict), name
        yield f"{name}, 6-{width}-1", result.verdict, ours, theirs, answer


def on_one_and_two_cores(program):
    """The usage of a whole command whose search is split, with `--jobs 1` and with `--jobs 2`."""
    table, arch = SHARDED
    return [run(program, "realize", table, "--arch", arch, "--jobs", jobs) for jobs in (1, 2)]
