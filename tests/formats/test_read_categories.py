"""Columns of categories and several classes, from the table to a saved network and back."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import threshcap
from support import TESTS
from support.reading import complaint, coordinates, read, read_piped, truth_tables
from threshcap import Network

PLOTS = pd.DataFrame(
    {
        "soil": ["loam", "clay", "none", "loam"],
        "mass": [0.1, 2, 3, 4],
        "sunny": ["y", "n", "y", "n"],
        "tree": ["oak", "elm", "ash", "elm"],
    }
)
NAMES = ("soil=clay", "soil=loam", "soil=none", "mass", "sunny=y")


def test_text_needs_the_flag_and_declared_columns_do_not():
    assert "--one-hot" in complaint(read, PLOTS, positive="elm")
    declared = PLOTS.astype({"soil": "category", "sunny": "category"})
    for data in (
        read(PLOTS, one_hot=True, each_class=True),
        read_piped(PLOTS.to_csv(index=False), one_hot=True, each_class=True),
        read(declared, each_class=True),
        read_piped(declared.to_parquet(), outputs=3),
    ):
        assert (data.points.names, coordinates(data.points)[1]) == (NAMES, (1, 0, 0, 2, 0))
        assert data.output_names == ("tree=ash", "tree=elm", "tree=oak")
        assert truth_tables(data) == ["0010", "0101", "1000"]


def test_declared_values_keep_their_order_and_two_numbers_stay_numbers():
    declared = "a {z,y,x}", "b {up,down}", "c {5,-1}", "d {3,2,1}", "k {r,q,p}"
    content = "@relation r\n" + "".join(f"@attribute {each}\n" for each in declared)
    data = read_piped(content + "@data\ny,down,5,1,q\n", each_class=True)
    assert data.points.names == ("a=z", "a=y", "a=x", "b=down", "c", "d=3", "d=2", "d=1")
    assert coordinates(data.points) == [(0, 1, 0, 1, 5, 0, 0, 1)]
    assert (data.output_names, truth_tables(data)) == (("k=r", "k=q", "k=p"), ["0", "1", "0"])


def test_bins_are_categories():
    frame = pd.DataFrame({"age": pd.cut([5, 25], [0, 18, 99]), "y": [0, 1]})
    assert read(frame).points.names == ("age=(18, 99]",)


@pytest.mark.parametrize("header", ["", "p,q,r,wins\n", "Boards\np,q,r,wins\n"])
def test_a_table_of_only_words_loses_no_row(header):
    rows = [
        ",".join([*cells, "pos" if "x" in cells else "neg"]) for cells in product("xob", repeat=3)
    ]
    assert len(read_piped(header + "\n".join(rows), one_hot=True).points) == 27


def test_words_among_whole_numbers_lose_no_row():
    rows = [
        ",".join([*cells, "good"])
        for cells in product(["more", "2"], ["big", "low"], ["many", "4"])
    ]
    data = read_piped("\n".join(rows), one_hot=True, positive="good")
    assert (len(data.points), data.points.names) == (8, ("x1=more", "x2=low", "x3=many"))


@pytest.mark.parametrize(
    ("cells", "part"),
    [
        (["1.5", "2", "lost", "lost"], "'lost' is not a number"),
        (["1", "2", "3x"], "'3x' is not a number"),
        (["$5", "$7"], "'$5' is not a number"),
        (["loam", "?", "clay"], "--skip-incomplete"),
        (["loam", "Loam", "clay"], "may be one value or two"),
        ([f"p{k}" for k in range(20)], "only to identify the rows"),
    ],
)
def test_faults_are_no_categories(cells, part):
    assert part in complaint(read, pd.DataFrame({"c": cells, "y": 0}), one_hot=True)


def test_options_for_classes_that_do_not_fit():
    assert "--positive does not apply" in complaint(read, PLOTS, each_class=True, positive="elm")
    assert "--each-class" in complaint(read, PLOTS, columns="mass", outputs=2)
    assert "does not apply" in complaint(read, "a & b", one_hot=True)


def test_a_network_takes_the_raw_frame_after_saving(tmp_path):
    threshcap.realize(PLOTS, one_hot=True, positive="elm", export=tmp_path / "n.json")
    for network in map(Network.load, (tmp_path / "n.json", TESTS / "samples" / "categories.json")):
        assert network.input_names == NAMES
        encoded = np.array(coordinates(read(PLOTS, one_hot=True, positive="elm").points), float)
        for points in (PLOTS, PLOTS.iloc[:, ::-1], PLOTS.to_numpy()[:, :3], encoded):
            assert network.evaluate(points).ravel().tolist() == [0, 1, 0, 1]
        assert network(PLOTS.iloc[1]) == network(["clay", 2, "n"]) == (1,)
        assert "'maybe' is none of the values" in complaint(network, ["clay", 2, "maybe"])
        assert threshcap.verify(network, against=PLOTS[1:3], positive="elm").verdict == "yes"


def test_an_architecture_with_an_output_for_each_class(cli, tmp_path):
    PLOTS.to_csv(tmp_path / "t.csv", index=False)
    run = cli(
        "realize", "t.csv", "--one-hot", "--arch", "5-2-3", "--export", "n.json", "--cert", "c"
    )
    assert (run.status, "tree=oak" in run.out) == (0, True)
    assert cli("verify", "n.json", "--against", "t.csv").status == 0
    assert cli("verify", "c", "--against", "t.csv", "--one-hot").status == 0
    assert cli("width", "t.csv", "--one-hot", "--each-class", "--output", "tree=elm").status == 0
    assert cli("count", "--on", "t.csv", "--one-hot", "--json").json["count"] == "16"
