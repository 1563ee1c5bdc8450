"""`realize --weak`: is there a hyperplane with no row on its wrong side, and some row off it?"""

from dataclasses import dataclass, replace

from threshcap.api.realize_result import RealizeResult
from threshcap.api.results import Scene, announce
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.circuit import Circuit
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.proofs.answers.realizability import separate_weakly
from threshcap.text.equations import plane_line
from threshcap.text.input_summary import InputSummary

__all__ = ["realize_weakly"]

_ROWS_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class _WeakResult(RealizeResult):
    def _headline(self, architecture: Architecture) -> str:
        if self.verdict == "unknown":
            return self._status_lines()[0]
        extent = "quasi-completely" if self.on_plane else "completely"
        finding = f"are {extent} separated" if self.network else "are not even weakly separated"
        return f"{self.verdict}: the classes {finding} ({self.basis})"

    def _details(self, architecture: Architecture, summary: InputSummary) -> list[str]:
        if self.on_plane is None:
            return []
        if self.network is None:
            return ["Every hyperplane has a row on its wrong side, or else holds all the rows."]
        line = plane_line(self.network.units[0], architecture.units[0], summary)
        if not self.on_plane:
            return [line, "No row lies on that hyperplane."]
        rows = ", ".join(map(str, self.on_plane[:_ROWS_SHOWN]))
        more = ", ..." * (len(self.on_plane) > _ROWS_SHOWN)
        return [
            line,
            f"On every such hyperplane: {plural(len(self.on_plane), 'row')} ({rows}{more})",
        ]


def realize_weakly(
    data: LabelledPoints | Circuit,
    architecture: Architecture,
    summary: InputSummary,
    settings: Settings,
) -> RealizeResult:
    job, files = settings.job, settings.files
    if isinstance(data, Circuit):
        raise InputError("--weak needs listed points, and this function is too large to list")
    if data.outputs > 1:
        raise InputError(f"--weak takes one output, not {data.outputs}; choose it with --output")
    if architecture.plain_widths != (data.points.dimension, 1):
        raise InputError(f"--weak is about one plain neuron, not {architecture}")
    if files.export:
        raise InputError("--weak takes no --export: its hyperplane need not compute the labels")
    job.refuse_shards("--weak")
    announce(summary)

    answer = separate_weakly(data, job, files.cert)

    found = answer.evidence
    plane = found.plane if found else None
    result = _WeakResult(
        **answer.headline,
        **job.cost,
        input=summary,
        network=named_after(Network(architecture, (plane,)), data) if plane else None,
        on_plane=tuple(sorted(map(data.points.user_row, found.multipliers))) if found else None,
        _architecture=architecture,
    )
    # As a network in the plane, it would mark the rows on its line as errors.
    network = None if data.points.dimension == 2 else result.network
    scene = Scene(result._headline(architecture), network, data, architecture, (plane,))
    result = replace(result, _scene=scene)
    files.draw(result)
    return result
