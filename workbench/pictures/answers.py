"""The picture of an answer: the plane if there are two inputs, and the network if there is one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from threshcap.models.architecture import Architecture
from threshcap.models.evidence import Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit, UnitSpec
from threshcap.pictures.canvas import Panel, Picture, legend_below
from threshcap.pictures.network import Diagram
from threshcap.pictures.plane import Plane
from threshcap.text.input_summary import label_texts

__all__ = ["network_picture", "plane_picture"]

_PANEL_INCHES = 4.0
_MOST_PANELS = 6


def network_picture(title: str, network: Network, data: LabelledPoints | None) -> Picture:
    return Picture(title, [_diagram(network, data)])


def _diagram(network: Network, data: LabelledPoints | None) -> Panel:
    """Return a network's panel, in which an output with named classes says which one is 1."""
    if data is not None and data.classes:
        names = (
            f"{name} = {label_texts(data.classes[name])[1]}" if name in data.classes else name
            for name in data.output_names
        )
        network = replace(network, output_names=tuple(names))
    diagram = Diagram(network)
    return Panel(diagram.size, diagram.draw)


def plane_picture(
    title: str,
    data: LabelledPoints,
    architecture: Architecture | None,
    network: Network | None,
    neurons: Sequence[Unit | None],
    witnesses: Sequence[Witness],
) -> Picture:
    """Return a panel for each output. `neurons` are those that fit, where others do not."""
    plane, witness_of = Plane(data), {witness.output: witness for witness in witnesses}
    shown = sorted(sorted(range(data.outputs), key=lambda k: k not in witness_of)[:_MOST_PANELS])
    if len(shown) < data.outputs:
        title += f"; {len(shown)} of the {data.outputs:,} outputs are drawn"

    def draw(output: int, axes: Axes, _scale: float) -> None:
        axes.set_box_aspect(1)
        spec, extras = architecture and architecture.spec(architecture.output_nodes[output]), []
        if network:
            extras = plane.draw_network(axes, network, network.architecture.output_nodes[output])
        elif spec and neurons and (unit := neurons[output]):
            alone = Network(Architecture.listed(2, [spec], [2]), (unit,))
            # A hyperplane of weak separation has rows of both classes on it, and must stay there.
            is_weak = alone.activations(data.points)[data.labels[:, output] == 0].any()
            extras = plane.draw_network(axes, alone, 2, is_centred=not is_weak)
        plane.draw_points(axes, output)
        # A best effort shows where it is wrong; the witness would only be in the way.
        if network:
            plane.draw_errors(axes, network, output)
        elif witness := witness_of.get(output):
            is_one_point = len({t.point for t in witness.positive + witness.negative}) == 1
            is_clash = is_one_point and bool(witness.positive and witness.negative)
            plane.draw_witness(axes, witness, is_clash or spec == UnitSpec((0, 1), PLAIN))
        legend_below(axes, [*axes.get_legend_handles_labels()[0], *extras], 2)

    panels = [Panel((_PANEL_INCHES, _PANEL_INCHES), partial(draw, output)) for output in shown]
    return Picture(title, panels, _diagram(network, data) if network else None)
