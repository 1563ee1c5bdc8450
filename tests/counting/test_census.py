"""`census`, against known values and against `width`, which reaches the same facts by SAT."""

import json
import random
from collections import Counter

import pytest

from support import VALUES, brute
from threshcap import census, width


@pytest.mark.parametrize(("inputs", "expected"), VALUES["census"].items())
def test_census(inputs, expected):
    result = census(int(inputs))
    assert {str(w): tally._asdict() for w, tally in result.widths.items()} == expected


def test_census_and_sat_agree():
    classes = list(census(4).classes())
    assert Counter(entry.width for entry in classes) == {1: 15, 2: 128, 3: 78, 4: 1}
    for table, _, least, network in random.Random(0).sample(classes, 40):
        assert width(f"0x{table:04x}").upper == least == len(network.layers[0])
        values = [brute.evaluate(network.to_json(), point)[0] for point in brute.cube(4)]
        assert sum(value << k for k, value in enumerate(values)) == table


@pytest.mark.slow
def test_census_of_five_inputs():
    totals = [0]
    for tally in census(5).widths.values():
        totals.append(totals[-1] + tally.functions)
    known = [VALUES["cube"]["5"], *(VALUES["networks"][f"5-{w}-1"] for w in (2, 4, 5))]
    assert [totals[w] for w in (1, 2, 4, 5)] == known


def test_census_from_the_command_line(cli, tmp_path):
    answer = json.loads(cli("census", 2, "--list", "--json", "--jobs", 1, "--export", "t.csv").out)
    assert answer["widths"]["2"] == {"functions": "2", "classes": "1"}
    assert [entry["width"] for entry in answer["list"]] == [1, 1, 1, 2]
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == ["1,14,3", "2,2,1"]
    assert cli("census", 1, "--list").out.count("0b") == 2
    assert "from 1 to 5" in cli("census", 6).refusal
    assert cli("census", 5, "--time-limit", 0, "--list").status == 3
