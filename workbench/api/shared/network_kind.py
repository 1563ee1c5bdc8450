"""The options that say what kind of network a question is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from threshcap.api.shared.arguments import check_choice, check_inputs, read_wiring
from threshcap.api.shared.options import Hidden, Readout
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.formats.pacing import time_limited
from threshcap.models.graphs.matching import Wiring
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, UnitKind

__all__ = ["NetworkKind"]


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
    hidden: Hidden = "threshold"
    deadline: Deadline = field(default_factory=Deadline)

    def __post_init__(self) -> None:
        check_choice("hidden", self.hidden, get_args(Hidden))
        if self.readout is not None:
            check_choice("readout", self.readout, get_args(Readout))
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
        with time_limited(self.deadline):
            wiring = read_wiring(arch, self.unit, names, self.steps)
        if points is not None:
            check_inputs(wiring.architecture, points.dimension)
            if wiring.needs_bits and (points.rows.min() < 0 or points.rows.max() > 1):
                raise InputError("each node of this recurrent graph holds a bit; give 0/1 points")
        return wiring._replace(architecture=self.wired(wiring.architecture))

    def wired(self, architecture: Architecture) -> Architecture:
        """Add to an architecture the readout, skips and hidden units that were asked for."""
        has_relu = self.hidden == "relu" or architecture.has_relu
        if self.readout:
            architecture = architecture.with_readout(self.readout)
        if self.skip:
            if architecture.widths is None:
                raise InputError("--skip needs widths; a graph has its own connections")
            architecture = architecture.with_skips()
        if not has_relu:
            return architecture
        if architecture.kind != PLAIN or architecture.readout:
            raise InputError(
                "--hidden relu does not support --degree, --weights, --no-bias, --fan-in or "
                "--readout"
            )
        if len(architecture.widths or ()) != 3:
            raise InputError(
                "--hidden relu needs one hidden layer, as in --arch 3-2-1, and no --skip"
            )
        return replace(architecture, has_relu=True)
