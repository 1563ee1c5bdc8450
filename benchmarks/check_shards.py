"""Recompute shards of a checkpoint of `threshcap count N-1`, and compare them with its records.

    python benchmarks/check_shards.py docs/results/ten-inputs --shard 500
    python benchmarks/check_shards.py docs/results/ten-inputs --random 100 --second-method

The second method is cube_shard.cpp, and needs g++. The checkpoint is only read. The exit status is
0 if all agree, 1 if a shard differs, and 2 for bad input.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import numpy as np

from threshcap import InputError
from threshcap.solver.counting.neuron.cube import MAX_INPUTS, Cube
from threshcap.solver.runtime.checkpoint import Checkpoint, recorded_question

GO_ON = np.zeros(1, dtype=np.int64)


def second_method(cube, shards, scratch):
    """Return a function that counts a shard with the C++ program, from its points alone."""
    program, source = scratch / "cube_shard", Path(__file__).with_name("cube_shard.cpp")
    subprocess.run(["g++", "-O3", "-march=native", "-std=c++17", "-o", program, source], check=True)
    points = np.diff(cube.forms, prepend=0)

    def count(shard):
        positive = [points[d // 2] * (1 if d % 2 else -1) for d in shards[shard] if d >= 0]
        text = " ".join(map(str, [points.shape[1], *np.ravel(positive)]))
        answer = subprocess.run([program], input=text, text=True, capture_output=True, check=True)
        high, low, with_idle_input = map(int, answer.stdout.split())
        return [high * 10**18 + low, with_idle_input]

    return count


def check(options, scratch):
    """Print a line for each chosen shard, and return whether all agree."""
    question = recorded_question(options.folder)
    inputs, *layers = question.get("architecture", [0])
    if question.get("points") != "cube" or len(layers) != 1 or not 1 <= inputs <= MAX_INPUTS:
        raise InputError("this is no checkpoint of one layer on the cube")
    cube = Cube.of(inputs)
    stage = cube.stage(GO_ON)
    recorded = dict(Checkpoint(options.folder, question).begin(stage))
    print(f"{inputs} inputs: {len(recorded):,} of {stage.size:,} shards are recorded")
    if options.random > len(recorded) or not recorded.keys() >= set(options.shard):
        raise InputError("only recorded shards can be compared")
    chosen = options.shard + Random(options.seed).sample(sorted(recorded), options.random)
    if options.second_method:
        count = second_method(cube, cube.shards(GO_ON), scratch)
    agreeing = 0
    for shard in chosen:
        outcome = count(shard) if options.second_method else stage.run(shard, GO_ON)
        agreeing += outcome == recorded[shard]
        verdict = "agrees" if outcome == recorded[shard] else f"DIFFERS from {recorded[shard]}"
        print(f"shard {shard}: {outcome} {verdict}", flush=True)
    print(f"{agreeing} of {len(chosen)} agree")
    return agreeing == len(chosen)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the checkpoint")
    parser.add_argument("--shard", type=int, action="append", default=[], help="may be repeated")
    parser.add_argument("--random", type=int, default=0, help="how many random shards")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--second-method", action="store_true", help="count with cube_shard.cpp")
    options = parser.parse_args()
    if options.random < 0 or not (options.shard or options.random):
        parser.error("give --shard, or a positive number for --random")
    if options.second_method and not shutil.which("g++"):
        parser.error("--second-method needs g++")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(0 if check(options, Path(scratch)) else 1)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
