"""The options that say what kind of network a question is about."""

from dataclasses import dataclass, replace
from typing import get_args

from threshcap.api.shared.arguments import check_choice
from threshcap.api.shared.options import Hidden
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError
from threshcap.models.units import PLAIN, UnitKind

__all__ = ["NetworkKind"]


@dataclass(frozen=True)
class NetworkKind:
    """The kind of every unit, and the wiring that widths alone do not give."""

    degree: int = 1
    weights: str = "real"
    bias: bool = True
    skip: bool = False
    hidden: Hidden = "threshold"

    def __post_init__(self) -> None:
        check_choice("hidden", self.hidden, get_args(Hidden))
        _ = self.unit  # Refuses a bad degree or set of weights.

    @property
    def unit(self) -> UnitKind:
        fields = {"degree": self.degree, "restriction": self.weights, "has_bias": self.bias}
        return PLAIN.updated(fields)

    def wired(self, architecture: Architecture) -> Architecture:
        """The architecture with the skip connections and hidden units that were asked for."""
        has_relu = self.hidden == "relu" or architecture.has_relu
        if self.skip:
            if architecture.widths is None:
                raise InputError("--skip needs widths; a graph has its own connections")
            architecture = architecture.with_skips()
        if not has_relu:
            return architecture
        if architecture.kind != PLAIN:
            raise InputError("--hidden relu does not support --degree, --weights or --no-bias")
        if len(architecture.widths or ()) != 3:
            raise InputError(
                "--hidden relu needs one hidden layer, as in --arch 3-2-1, and no --skip"
            )
        return replace(architecture, has_relu=True)
