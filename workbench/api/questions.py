"""Reading a question: its architecture, with the options on units and wiring, and its points."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from threshcap.api.options import Hidden, Readout
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, OutOfReach, out_of_reach, plural, warn
from threshcap.models.base.python_values import is_sequence
from threshcap.models.circuit import Circuit
from threshcap.models.composition import Misfit, as_circuit, recast
from threshcap.models.formats.networks.onnx_import import read_onnx_layers
from threshcap.models.formats.read import Reading, read_points, while_reading
from threshcap.models.formats.truth_tables import listed
from threshcap.models.graphs.matching import Wiring
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import PLAIN, UnitKind
from threshcap.text.input_summary import InputSummary

__all__ = [
    "SEE_BOUNDS",
    "NetworkKind",
    "as_architecture",
    "in_layers",
    "names_of",
    "on_inputs_read",
    "point_question",
    "read_start",
]

SEE_BOUNDS = "; `threshcap bounds` gives a rigorous interval at any size"

_MAX_OUTPUTS = 10_000
_MAX_CUBE_INPUTS = 16


@dataclass(frozen=True)
class NetworkKind:
    """The kind of every unit, and the wiring that widths alone do not give.

    Past the `deadline`, reading a large graph raises `Unfinished`.
    """

    degree: int = 1
    weights: str = "real"
    bias: bool = True
    fan_in: int | None = None
    readout: Readout | None = None
    skip: bool = False
    steps: int | None = None
    hidden: Hidden | None = None
    deadline: Deadline = field(default_factory=Deadline)
    takes_deep_relu: bool = False

    def __post_init__(self) -> None:
        _ = self.unit  # Refuses a bad degree or set of weights.

    @property
    def unit(self) -> UnitKind:
        fields = {"degree": self.degree, "restriction": self.weights, "has_bias": self.bias}
        return PLAIN.updated(fields | {"fan_in": self.fan_in})

    def wiring(
        self, arch: Any, points: PointSet | None = None, outputs: Sequence[str] = ()
    ) -> Wiring:
        """Read `arch` with all these options, and match it to any points and outputs' names."""
        names = () if points is None else (*points.names, *outputs)
        wiring = self.read(arch, names)
        if points is not None:
            _check_inputs(wiring.architecture, points.dimension)
            if wiring.needs_bits and (points.rows.min() < 0 or points.rows.max() > 1):
                raise InputError("each node of this recurrent graph holds a bit; give 0/1 points")
        return wiring._replace(architecture=self.wired(wiring.architecture))

    def wired(self, architecture: Architecture) -> Architecture:
        """Add to an architecture the readout, skips and hidden units that were asked for."""
        has_relu = self.hidden == "relu" if self.hidden else architecture.has_relu
        if self.readout:
            architecture = architecture.with_readout(self.readout)
        if self.skip:
            if architecture.widths is None:
                raise InputError("--skip needs widths; a graph has its own connections")
            architecture = architecture.with_skips()
        if not has_relu:
            return replace(architecture, has_relu=False) if architecture.has_relu else architecture
        advice = "" if self.hidden else "; --hidden threshold replaces the model's ReLU units"
        if architecture.kind != PLAIN or architecture.readout:
            raise InputError(
                "--hidden relu does not support --degree, --weights, --no-bias, --fan-in or "
                f"--readout{advice}"
            )
        if len(architecture.widths or ()) < 3:
            raise InputError(
                f"--hidden relu needs hidden layers, as in --arch 3-2-1, and no --skip{advice}"
            )
        if len(architecture.layer_widths) > 2 and not self.takes_deep_relu:
            raise InputError(
                "only realize and verify take more than one hidden layer of ReLU units; "
                "--hidden threshold asks about threshold units in these layers"
            )
        return replace(architecture, has_relu=True)

    def read(self, arch: Any, names: Sequence[str] = ()) -> Wiring:
        """Read an architecture from widths, a graph or a file. A graph is unrolled for `steps`.

        `names` are those of the data's inputs and outputs, which a graph's nodes may have too.
        """
        if _is_graph(arch):
            from threshcap.models.formats.networks.graph_files import read_graphml
            from threshcap.models.graphs.convert import wiring_of
            from threshcap.models.graphs.generators import unrolled

            with while_reading():
                graph = read_graphml(arch, self.deadline) if _file_name(arch) else arch
                if self.steps is not None:
                    graph = unrolled(graph, self.steps, self.deadline)
                return wiring_of(graph, self.unit, names, self.deadline)
        if self.steps is not None:
            raise InputError("--steps needs a graph as the architecture, such as a .graphml file")
        if isinstance(arch, Architecture):
            return Wiring(arch)
        if _file_name(arch).endswith(".onnx"):
            model = read_onnx_layers(arch, self.hidden)
            return model._replace(architecture=replace(model.architecture, kind=self.unit))
        if isinstance(arch, str):
            return Wiring(replace(Architecture.parse(arch), kind=self.unit))
        if is_sequence(arch):
            return Wiring(Architecture.layered(arch, self.unit))
        raise InputError(
            'an architecture is text such as "4-3-1", widths, a networkx DiGraph, '
            "or a .graphml or .onnx file"
        )


def _is_graph(arch: Any) -> bool:
    return _file_name(arch).endswith(".graphml") or hasattr(arch, "is_directed")


def _file_name(arch: Any) -> str:
    return os.fspath(arch).lower() if isinstance(arch, str | os.PathLike) else ""


def as_architecture(arch: Any) -> Architecture:
    """Read an architecture that has no data to match."""
    return NetworkKind().read(arch).architecture


def in_layers(architecture: Architecture) -> Architecture:
    """Return the architecture with widths if it is full layers of one kind, or else unchanged."""
    if architecture.widths or architecture.has_skips:
        return architecture
    from threshcap.models.graphs.convert import as_layers

    return as_layers(architecture) or architecture


def _check_inputs(architecture: Architecture, dimension: int) -> None:
    if architecture.inputs != dimension:
        wanted, given = plural(architecture.inputs, "input"), plural(dimension, "coordinate")
        raise InputError(
            f"the architecture {architecture} has {wanted}, but each point has {given}"
        )


def _check_countable(architecture: Architecture, is_on_cube: bool) -> None:
    """Refuse an architecture whose cube or outputs are too many to list."""
    with out_of_reach(architecture, SEE_BOUNDS):
        if architecture.has_relu and len(architecture.output_nodes) > 1:
            raise OutOfReach("the search for ReLU units is complete only for one output")
        if len(architecture.output_nodes) > _MAX_OUTPUTS:
            raise OutOfReach(f"it has over {_MAX_OUTPUTS:,} outputs")
        if is_on_cube and architecture.inputs > _MAX_CUBE_INPUTS:
            raise OutOfReach(f"its cube has 2^{architecture.inputs} points")


def point_question(
    arch: Any,
    on: Any,
    kind: NetworkKind,
    reading: Reading,
    check_size: Callable[[Architecture, bool], None] = _check_countable,
    example: str = "4-1",
) -> tuple[Architecture, PointSet | None, InputSummary | None]:
    """Read an architecture of any wiring, the points `on`, and how those were understood.

    A graph of full layers comes back with widths. Without `on` the points are None: the cube may
    be far too large to list. `check_size` sees the architecture, and whether it is on the cube;
    for widths, it does so before any point is read.
    """
    if on is None:
        if arch is None:
            raise InputError(f"give an architecture such as {example}, or points with --on")
        check_size(architecture := in_layers(kind.wiring(arch).architecture), True)
        reading.refuse_table_options("the cube; give the points with --on")
        return architecture, None, None
    if arch is not None and not _is_graph(arch):
        arch = kind.read(arch).architecture
        check_size(arch, False)
    points, notes = read_points(on, reading)
    wiring = kind.wiring((points.dimension, 1) if arch is None else arch, points)
    check_size(architecture := in_layers(wiring.architecture), False)
    return architecture, points, InputSummary.of_points(points, notes + wiring.notes)


def read_start(
    source: Any, target: Architecture | UnitKind, question: LabelledPoints | Circuit
) -> Network | None:
    """Read `--start` as a network of an architecture, perhaps wider, or as a circuit of some gates.

    Warn if it cannot be one.
    """
    if source is None:
        return None
    if isinstance(question, Circuit):
        raise InputError("--start needs a function that is small enough to list")
    network = Network.load(source)
    inputs, outputs = network.architecture.inputs, len(network.architecture.output_nodes)
    if (inputs, outputs) != (question.points.dimension, question.outputs):
        raise InputError(
            f"--start: the network has {plural(inputs, 'input')} and {plural(outputs, 'output')}, "
            f"but the input has {question.points.dimension:,} and {question.outputs:,}"
        )
    is_neuron = isinstance(target, Architecture) and not target.has_hidden_units
    if is_neuron and network.architecture.has_hidden_units:
        raise InputError(f"--start: the network is {network.architecture}; give an --arch for it")
    try:
        if isinstance(target, UnitKind):
            return as_circuit(network, target, question)
        return recast(network, target, question)
    except Misfit as reason:
        warn(UserWarning(f"--start is not used: {reason}"))
        return None


def names_of(circuit: Circuit) -> LabelledPoints:
    """Return one 0/1 point without labels, for what needs only the function's names and sizes."""
    points = PointSet(np.ones((1, circuit.inputs + 1), dtype=np.int64), circuit.input_names)
    labels = np.full((1, len(circuit.outputs)), DONT_CARE, dtype=np.int8)
    return LabelledPoints(points, labels, circuit.output_names)


def on_inputs_read(circuit: Circuit, kind: UnitKind, deadline: Deadline) -> LabelledPoints:
    """List the function on the inputs that it reads, or refuse if they are too many."""
    with while_reading():
        data = listed(circuit, deadline)
    if not kind.allows([0]):
        raise InputError(f"with {kind}, the inputs that no output reads cannot be left out")
    return data
