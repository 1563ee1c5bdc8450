"""The picture of an answer: the plane if there are two inputs, and the network if there is one."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

from threshcap.models.architecture import Architecture
from threshcap.models.evidence import Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit, UnitSpec
from threshcap.pictures.canvas import caption, drawing
from threshcap.pictures.network import Wiring
from threshcap.pictures.plane import Plane

__all__ = ["draw_network", "draw_plane"]

_PANEL_INCHES = 4.0
_MOST_PANELS = 6


def draw_network(path: Path, title: str, network: Network) -> None:
    with drawing(path) as figure:
        wiring = Wiring(network)
        figure.set_size_inches(wiring.size[0] + 0.2, wiring.size[1] + 0.9)
        wiring.draw(figure.add_subplot())
        caption(figure, title)


def draw_plane(
    path: Path,
    title: str,
    data: LabelledPoints,
    architecture: Architecture | None,
    network: Network | None,
    neurons: Sequence[Unit | None],
    witnesses: Sequence[Witness],
) -> None:
    """A panel for each output. `neurons` are those that fit, where others do not."""
    plane, witness_of = Plane(data), {witness.output: witness for witness in witnesses}
    shown = sorted(sorted(range(data.outputs), key=lambda k: k not in witness_of)[:_MOST_PANELS])
    if len(shown) < data.outputs:
        title += f"; {len(shown)} of the {data.outputs:,} outputs are drawn"
    columns = min(len(shown), 2 if len(shown) == 4 else 3)
    rows = ceil(len(shown) / columns)
    with drawing(path) as figure:
        wiring = Wiring(network) if network else None
        sizes = [
            (columns * _PANEL_INCHES, rows * _PANEL_INCHES),
            *([wiring.size] if wiring else []),
        ]
        widths, height = [width for width, _ in sizes], max(height for _, height in sizes)
        figure.set_size_inches(sum(widths) + 0.2, height + 0.9)
        halves = figure.add_gridspec(1, len(widths), width_ratios=widths)
        grid = halves[0].subgridspec(rows, columns)
        for place, output in enumerate(shown):
            axes, extras = figure.add_subplot(grid[place], box_aspect=1), []
            spec = architecture and architecture.spec(architecture.output_nodes[output])
            if network:
                node = network.architecture.output_nodes[output]
                extras = plane.draw_network(axes, network, node)
            elif spec and neurons and (unit := neurons[output]):
                alone = Network(Architecture.listed(2, [spec], [2]), (unit,))
                extras = plane.draw_network(axes, alone, 2)
            plane.draw_points(axes, output)
            if witness := witness_of.get(output):
                is_one_point = len({t.point for t in witness.positive + witness.negative}) == 1
                is_clash = is_one_point and bool(witness.positive and witness.negative)
                plane.draw_witness(axes, witness, is_clash or spec == UnitSpec((0, 1), PLAIN))
            handles = [*axes.get_legend_handles_labels()[0], *extras]
            axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
        if wiring:
            wiring.draw(figure.add_subplot(halves[1]))
        caption(figure, title)
