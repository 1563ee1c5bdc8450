"""What results share: a verdict and its basis, the cost of a long run, and a picture.

Where an input can be too large to read in time, every other field of the result has a default.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from threshcap.models.base.errors import InputError, import_extra
from threshcap.proofs.answers.answer import Basis, Verdict

if TYPE_CHECKING:
    from threshcap.models.architecture import Architecture
    from threshcap.models.evidence import Witness
    from threshcap.models.network import Network
    from threshcap.models.points import LabelledPoints
    from threshcap.models.units import Unit
    from threshcap.pictures.canvas import Picture

__all__ = [
    "JobResult",
    "Pictured",
    "Result",
    "Scene",
    "UnknownVerdict",
    "announce",
    "architecture_json",
    "on_question_read",
]

_MOST_POINTS_INLINE = 5_000
_MOST_WEIGHTS_INLINE = 2_000
_INLINE_DPI = 100


on_question_read: ContextVar[Callable[[object], None] | None] = ContextVar("listener", default=None)


def announce(summary: object = None) -> None:
    """Tell the command line that the question has been read, and how: its answer begins so."""
    if listener := on_question_read.get():
        listener(summary)


def architecture_json(architecture: Architecture | None) -> dict[str, Any]:
    return architecture.fields() if architecture else {"architecture": None}


class UnknownVerdict(ValueError):
    """A result whose verdict is unknown was used as true or false."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """A verdict and what it rests on. `str(result)` is what the command line prints.

    `basis` is "certified" if the checker accepted evidence, "computed" for exact arithmetic with
    no certificate, "cited" if it rests on a published value, "sampled" for a statistical estimate,
    and None for unknown. `reason` explains an unknown, or a rejection. A result is true for yes,
    false for no, and otherwise raises `UnknownVerdict`.
    """

    verdict: Verdict
    basis: Basis | None
    reason: str | None = None

    def __bool__(self) -> bool:
        if self.verdict == "unknown":
            raise UnknownVerdict(
                f"the verdict is unknown, so neither true nor false: {self.reason}"
            )
        return self.verdict == "yes"

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}"

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"verdict": self.verdict, "basis": self.basis, "reason": self.reason}

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        from html import escape

        return f'<pre style="white-space: pre; overflow-x: auto">{escape(str(self))}</pre>'


@dataclass(frozen=True, kw_only=True)
class JobResult(Result):
    """The answer of a long run.

    With `estimate`, the whole work takes about `core_hours`, and `core_hours_error` is one
    standard error. If too little could be timed, that is None, and `core_hours` is a lower end.
    """

    core_hours: float | None = None
    core_hours_error: float | None = None

    def to_json(self) -> dict[str, Any]:
        cost = {"core_hours": self.core_hours, "core_hours_error": self.core_hours_error}
        return super().to_json() | cost

    def _status_lines(self) -> list[str]:
        if self.core_hours is None:
            return [f"unknown: {self.reason}"] if self.verdict == "unknown" else []
        hours = f"at least {self.core_hours:.3g} core-hours"
        if self.core_hours_error is not None:
            hours = f"{self.core_hours:.3g} +/- {self.core_hours_error:.2g} core-hours"
        seconds = f" ({3600 * self.core_hours:.3g} s)" if self.core_hours < 0.25 else ""
        return [f"estimate: {hours}{seconds} on this machine"]


@dataclass(frozen=True)
class Scene:
    """What the picture of an answer about a network shows."""

    title: str
    network: Network | None
    data: LabelledPoints | None = None
    architecture: Architecture | None = None
    neurons: Sequence[Unit | None] = ()
    witnesses: Sequence[Witness] = ()

    @property
    def plane(self) -> LabelledPoints | None:
        """The data, if they have two coordinates."""
        return self.data if self.data and self.data.points.dimension == 2 else None

    @property
    def is_small(self) -> bool:
        """Whether it is quick to draw."""
        weights = sum(len(unit.weights) for unit in self.network.units) if self.network else 0
        points = len(self.plane.points) if self.plane else 0
        return weights <= _MOST_WEIGHTS_INLINE and points <= _MOST_POINTS_INLINE

    def picture(self) -> Picture | None:
        """Return the points and lines if the data lie in a plane, or else the network, if any."""
        from threshcap.pictures.answers import network_picture, plane_picture

        if self.plane:
            found = self.network, self.neurons, self.witnesses
            return plane_picture(self.title, self.plane, self.architecture, *found)
        return network_picture(self.title, self.network, self.data) if self.network else None


@dataclass(frozen=True, kw_only=True)
class Pictured(Result):
    """A result with a picture. A subclass is given a `_scene`, or overrides `_picture`."""

    _scene: Scene | None = field(default=None, repr=False, compare=False)

    def plot(self, ax: Any = None) -> Any:
        """Draw the answer with matplotlib, and return the first axes.

        `ax` is an `Axes` for the first panel, or a list with one for each: the plane of each
        output, if there are two inputs, and then the network. Default: a new pyplot figure.
        """
        import_extra("matplotlib", "plot", "plotting")
        if (picture := self._picture()) is None:
            raise InputError(f"there is nothing to draw: {self._why_no_picture()}")
        return picture.plot(ax)

    def _picture(self) -> Picture | None:
        return self._scene.picture() if self._scene else None

    def _why_no_picture(self) -> str:
        no_network = f"the verdict is {self.verdict}, so there is no network"
        return f"{no_network}, and the points are not in a plane"

    @cached_property
    def _png(self) -> bytes | None:
        if find_spec("matplotlib") is None or (self._scene and not self._scene.is_small):
            return None
        picture = self._picture()
        return picture.rendered("png", _INLINE_DPI) if picture else None

    def _repr_png_(self) -> bytes | None:
        """What a front end without HTML shows. A slow picture is left to `plot`."""
        return self._png

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self._image_tag()

    def _image_tag(self) -> str:
        from base64 import b64encode

        if self._png is None:
            return ""
        source = f"data:image/png;base64,{b64encode(self._png).decode()}"
        return f'<img src="{source}" alt="A picture of this answer" style="max-width: 100%">'
