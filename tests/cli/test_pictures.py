"""What pictures show, and how results look in Jupyter."""

import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import threshcap
from support.consumers import library
from threshcap import realize


@pytest.fixture
def figures(monkeypatch):
    """The figures that get saved."""
    figure, saved = library("matplotlib.figure").Figure, []
    save = figure.savefig
    monkeypatch.setattr(figure, "savefig", lambda f, *a, **k: (saved.append(f), save(f, *a, **k)))
    return saved


def words(path):
    return [
        text.text.strip() for text in ElementTree.parse(path).iterfind(".//{*}text") if text.text
    ]


@pytest.mark.parametrize(
    ("name", "start"), [("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF"), ("p.svg", b"<?xml")]
)
def test_each_format_is_written_the_same_every_time(cli, figures, name, start):
    contents = set()
    for _ in range(2):
        assert cli("realize", "0xf8", "--plot", name)[::2] == (0, "")
        contents.add(Path(name).read_bytes())
    assert [content[: len(start)] for content in contents] == [start]


@pytest.mark.parametrize(
    ("command", "status", "shown"),
    [
        ("realize a&(b|~c)", 0, ["a", "c", "2", "-1", "≥ 2", "weight < 0"]),
        ("realize a^b", 1, ["row 1", "row 4", "in both hulls"]),
        ("realize a&~b --weights nonnegative", 1, ["rows that prove it"]),
        ("realize a^b --degree 2", 0, ["-2·a·b"]),
        ("realize a^b --arch 2-2-1 --hidden relu", 0, ["ReLU"]),
        ("realize a^b --arch 2-1-1", 1, ["y = 0", "y = 1"]),
        ("width a^b", 0, ["h1", "h2", "y = 1"]),
        ("gadget multiplex 0xe8 0x80 0xfe", 0, ["s2", "clause", "or"]),
        ("gadget exponential 10", 0, ["indicator", "10,000 of 10,240 edges shown"]),
        ("compare 2-4-1 3-1", 0, ["2-4-1", "3-1", "4 to 4"]),
        ("compare 2-4-1 999999-999999-1", 0, ["capacity in bits, on a logarithmic scale"]),
        ("bounds 3-1 --degree 3", 0, ["3-1 of degree 3", "proved interval"]),
    ],
)
def test_what_a_picture_says(cli, figures, command, status, shown):
    assert cli(*command.split(), "--plot", "p.svg")[::2] == (status, "")
    assert set(shown) <= set(words("p.svg"))


@pytest.mark.parametrize(
    ("options", "offset", "unit"),
    [
        ({"arch": "2-2-1"}, 0, 1),
        ({"arch": "2-1-1", "skip": True}, 0, 1),
        ({"arch": "2-2-1", "hidden": "relu"}, 0, 1),
        ({"degree": 2}, 10**20, 1),
        pytest.param({"arch": "2-2-1"}, 0, 10**400, id="past floats"),
    ],
)
def test_the_shading_gives_each_point_its_label(figures, tmp_path, options, offset, unit):
    corners, labels = [(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]
    points = [[offset + unit * x for x in corner] for corner in corners]
    realize(points, labels, plot=tmp_path / "p.png", **options)
    off, on = figures[0].axes[0].collections[0].get_paths()
    for region, label in (off, 0), (on, 1):
        rings = [library("matplotlib.path").Path(ring) for ring in region.to_polygons()]
        inside = sum(ring.contains_points(corners).astype(int) for ring in rings) % 2
        assert inside.tolist() == [int(own == label) for own in labels]


def test_the_hulls_meet_at_the_ring(figures, tmp_path):
    realize([[0, 0], [6, 0], [0, 6], [1, 2], [9, 9]], [0, 0, 0, 1, 0], plot=tmp_path / "p.png")
    (ring,) = [line for line in figures[0].axes[0].lines if line.get_label() == "in both hulls"]
    assert np.ravel(ring.get_data()).tolist() == [1, 2]


def test_parts_have_their_own_colours(figures, tmp_path):
    parts = threshcap.gadget("stack", "4-3-3-3-3", plot=tmp_path / "p.png").network.parts
    colours = list(map(tuple, figures[0].axes[0].collections[0].get_facecolors()))[-len(parts) :]
    assert len(set(zip(parts, colours, strict=True))) == len(set(parts)) == len(set(colours)) > 3


@pytest.mark.filterwarnings("error::UserWarning")
def test_names_stay_text(cli, figures, monkeypatch):
    monkeypatch.setitem(library("matplotlib").rcParams, "text.usetex", True)
    Path("t.csv").write_text("$\\frac{$,<b>温&,_y\n0,0,0\n1,1,1\n", encoding="utf-8")
    assert cli("realize", "t.csv", "--plot", "p.svg")[::2] == (0, "")
    assert {"$\\frac{$", "<b>\\u6e29&", "_y = 1"} <= set(words("p.svg"))


def test_nothing_to_draw_keeps_the_status(cli, figures):
    done = cli("realize", "parity:3", "--plot", "p.png")
    assert (done.status, list(Path().iterdir())) == (1, [])
    assert done.err.startswith("p.png was not written")


@pytest.mark.parametrize("command", ["realize", "width", "gadget", "bounds", "compare"])
def test_refusals_come_before_the_work(cli, monkeypatch, command):
    assert "must end in" in cli(command, "nonsense", "--plot", "p.gif").refusal
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert ".[plot]" in cli(command, "nonsense", "--plot", "p.png").refusal


def test_a_plain_question_loads_no_writer():
    program = "import sys; from threshcap.cli.main import main; "
    program += "main(['realize', '0x6']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "threshcap.api.realize" in loaded
    assert not {
        "matplotlib",
        "onnx",
        "networkx",
        "threshcap.models.formats.networks.by_suffix",
    } & set(loaded)


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_jupyter_shows_the_text_escaped(tmp_path):
    (path := tmp_path / "t.csv").write_text("<script>&lt;,y\n0,1\n1,0\n")
    unknown = realize("parity:5", arch="5-4-1", time_limit=0)
    for result in realize(path), threshcap.width(path), threshcap.bounds("3-1"), unknown:
        page = Page(result)
        assert (page.tags, page.text) == (
            ["pre"] if result is unknown else ["pre", "img"],
            str(result),
        )
        assert result is unknown or result._repr_png_().startswith(b"\x89PNG")


def test_jupyter_leaves_out_a_picture_that_is_slow_or_impossible(monkeypatch):
    assert Page(threshcap.gadget("identity", 50)).tags == ["pre"]
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert Page(realize("a & b")).tags == ["pre"]


def test_results_draw_on_given_axes():
    figure = library("matplotlib.figure").Figure()
    plane, network, interval, curve = figure.subplots(1, 4)
    assert realize("a ^ b", arch="2-2-1").plot(ax=[plane, network]) is plane
    threshcap.compare("2-1", "3-1").plot(interval)
    threshcap.storage("2-1", points=[3], trials=2, jobs=1).plot(ax=curve)
    assert [own.get_xlabel() for own in (plane, interval, curve)] == [
        "a",
        "capacity in bits",
        "points",
    ]
    assert "a" in [text.get_text() for text in network.texts]
    assert figure.axes == [plane, network, interval, curve]
    for result, ax in (realize("parity:3"), plane), (realize("a & b"), figure):
        with pytest.raises(threshcap.InputError):
            result.plot(ax=ax)


def test_rows_given_up_are_marked(figures, tmp_path):
    points = [[0, 0], [0, 4], [4, 0], [4, 4], [2, 2], [9, 9], [9, 8]]
    result = realize(points, [0, 0, 0, 0, 1, 1, 1], minimize="errors", plot=tmp_path / "p.png")
    (marks,) = [line for line in figures[0].axes[0].lines if line.get_label() == "given up"]
    assert marks.get_xydata().tolist() == [points[row - 1] for row in result.given_up] == [[2, 2]]


def test_labels_cover_no_point(figures, tmp_path):
    points = [[0, 0], [10, 10], [0, 10], [10, 0], [0, 1], [10, 11], [0, 11], [10, 1]]
    realize(points, [0, 0, 1, 1, *[None] * 4], plot=tmp_path / "p.png")
    axes = figures[0].axes[0]
    figures[0].draw_without_rendering()
    assert len(axes.texts) == 4
    for text in axes.texts:
        assert (
            not text.get_window_extent().padded(3).count_contains(axes.transData.transform(points))
        )


def test_no_colour_of_the_plane_returns_in_the_network(figures, tmp_path):
    realize("a ^ b", arch="2-2-1", plot=tmp_path / "p.png")
    plane, network = (
        {tuple(rgba[:3]) for own in axes.collections for rgba in own.get_edgecolor()}
        for axes in figures[0].axes
    )
    assert len(plane & network) <= 1  # The dark grey of outlines.


def test_many_features_and_classes_keep_their_names(cli, figures):
    names = [f"feature {k}" for k in range(30)]
    rows = [[*names, "kind"], ["0"] * 30 + ["elm"], ["1"] * 30 + ["ash"], ["-1"] * 30 + ["oak"]]
    Path("t.csv").write_text("\n".join(map(",".join, rows)))
    assert cli("realize", "t.csv", "--positive", "ash", "--plot", "p.svg").status == 0
    assert {*names, "kind = ash"} <= set(words("p.svg"))


def test_jupyter_shows_a_comparison_as_a_table():
    page = Page(threshcap.compare("100-200-1", "100-10-10-1"))
    assert page.tags.count("tr") == 3
    assert "proved: 100-200-1 has more capacity" in page.text
