"""The files that `--export` and `--plot` ask of an answer. Only those options load this."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from threshcap.api.shared.arguments import Destination, check_distinct, output_path, picture_path
from threshcap.api.shared.results import NothingToWrite, Result
from threshcap.models.architecture import Architecture
from threshcap.models.base.atomic_files import drafted
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.base.errors import InputError, Uncertified, file_name
from threshcap.models.evidence import Step, Witness
from threshcap.models.formats.networks.by_suffix import NETWORK_FORMATS, write_network
from threshcap.models.formats.networks.onnx_export import import_onnx
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import Unit
from threshcap.solver.milp.lp_file import check_program_size, lp_lines
from threshcap.solver.sat.dimacs import necessary_clauses, refuted_clauses

__all__ = ["ENCODINGS", "Files"]

ENCODINGS = (".cnf", ".lrat", ".lp")


@dataclass(frozen=True)
class Files:
    export: Path | None
    plot: Path | None

    @classmethod
    def checked(
        cls,
        export: Destination,
        plot: Destination,
        cert: Path | None,
        sources: Sequence[object],
        encodings: Collection[str] = (),
    ) -> Self:
        """Refuse, before the work starts, whatever the names alone show to be impossible."""
        suffixes = [*NETWORK_FORMATS, *encodings]
        files = cls(
            output_path("export", export, *sources, suffixes=suffixes), picture_path(plot, *sources)
        )
        beside = None
        if files.export and files.format == ".lrat":
            beside = output_path("export", files.export.with_suffix(".cnf"), *sources)
        if files.format == ".onnx":
            import_onnx()
        check_distinct(
            ("cert", cert), ("export", files.export), ("export", beside), ("plot", files.plot)
        )
        return files

    @property
    def format(self) -> str:
        return self.export.suffix.lower() if self.export else ""

    def engine_for(self, architecture: Architecture, data: LabelledPoints, engine: str) -> str:
        """The engine whose answer can be exported. Refuses an encoding that none can give."""
        if self.format in ENCODINGS and architecture.has_relu:
            raise InputError(f"--export {self.format} does not support --hidden relu")
        if self.format == ".lp":
            check_program_size(architecture, data)
        is_finite = all(spec.kind.values for spec in architecture.units)
        # For finite sets of weights, "auto" may get its no from a solver that gives no clauses.
        needs_sat = self.format in (".cnf", ".lrat") and is_finite and engine == "auto"
        return "sat" if needs_sat else engine

    def write_network(
        self, result: Result, network: Network | None, points: PointSet | None
    ) -> None:
        if self.export is None or self.format not in NETWORK_FORMATS:
            return
        if network is None:
            _nothing_for(self.export, f"the verdict is {result.verdict}, so there is no network")
        else:
            write_network(network, self.export, points)

    def write_encoding(
        self,
        result: Result,
        architecture: Architecture,
        data: LabelledPoints,
        network: Network | None,
        evidence: Callable[[], Iterable[Step]],
        deadline: Deadline,
    ) -> None:
        path = self.export
        if path is None or self.format not in ENCODINGS:
            return
        try:
            if self.format == ".lp":
                found = network if result.verdict == "yes" else None
                _write_lines({path: lp_lines(architecture, data, found)})
            elif result.verdict == "no":
                clauses = refuted_clauses(architecture, data, evidence())
                if result.basis != "certified":
                    clauses.comments.append("The checker has not confirmed all of the lemmas.")
                files = {path.with_suffix(".cnf"): clauses.dimacs(), path: clauses.proof}
                _write_lines(files if self.format == ".lrat" else {path: clauses.dimacs()})
            elif result.verdict == "yes" and self.format == ".cnf":
                _write_lines({path: necessary_clauses(architecture, data, deadline).dimacs()})
            else:
                lacking = "refutation" if self.format == ".lrat" else "complete set of lemmas"
                _nothing_for(path, f"the verdict is {result.verdict}, so there is no {lacking}")
        except (OutOfTime, Uncertified) as reason:
            _nothing_for(path, str(reason))

    def draw(
        self,
        result: Result,
        title: str,
        network: Network | None,
        data: LabelledPoints | None = None,
        *,
        architecture: Architecture | None = None,
        neurons: Sequence[Unit | None] = (),
        witnesses: Sequence[Witness] = (),
    ) -> None:
        if self.plot is None:
            return
        from threshcap.pictures.answers import draw_network, draw_plane

        if data is not None and data.points.dimension == 2:
            draw_plane(self.plot, title, data, architecture, network, neurons, witnesses)
        elif network is not None:
            draw_network(self.plot, title, network)
        else:
            reason = f"the verdict is {result.verdict}, so there is no network"
            _nothing_for(self.plot, f"{reason}, and the points are not in a plane")


def _nothing_for(path: Path, reason: str) -> None:
    kept = "; the file of that name is an older one" if os.path.exists(path) else ""
    warnings.warn(
        NothingToWrite(f"{file_name(path)} was not written: {reason}{kept}"), stacklevel=4
    )


def _write_lines(files: Mapping[Path, Iterable[str]]) -> None:
    """No file takes its name until all are whole."""
    with ExitStack() as stack:
        for path, lines in files.items():
            draft = stack.enter_context(drafted(path))
            with open(draft, "x", encoding="ascii", newline="\n") as file:
                file.writelines(lines)
