"""Exporting a question of `realize` as DIMACS or LP, and its refutation as LRAT."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from threshcap.api.files import warn_not_written
from threshcap.models.architecture import Architecture
from threshcap.models.base.atomic_files import drafted
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, Uncertified
from threshcap.models.points import LabelledPoints
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.realizability import Realization
from threshcap.solver.milp.lp_file import check_program_size, lp_lines
from threshcap.solver.sat.dimacs import necessary_clauses, refuted_clauses

__all__ = ["check_encodable", "write_encoding"]


def check_encodable(path: Path, architecture: Architecture, data: LabelledPoints) -> None:
    """Refuse, before the search, an encoding that this question cannot have."""
    suffix = path.suffix.lower()
    if architecture.has_relu:
        raise InputError(f"--export {suffix} does not support --hidden relu")
    if suffix == ".lp":
        if architecture.has_side_conditions:
            raise InputError("--export .lp supports neither --fan-in nor a fixed gate")
        check_program_size(architecture, data)


def write_encoding(
    path: Path, answer: Answer[Realization], data: LabelledPoints, deadline: Deadline
) -> None:
    """Write the file that the path's ending names, or warn that this answer has none."""
    finding = answer.evidence.finding
    suffix, architecture = path.suffix.lower(), finding.architecture
    try:
        if suffix == ".lp":
            _write_lines({path: lp_lines(architecture, data, finding.network)})
        elif answer.verdict == "no":
            clauses = refuted_clauses(architecture, data, finding.refuting_steps())
            if answer.basis != "certified":
                clauses.comments.append("The checker has not confirmed all of the lemmas.")
            files = {path.with_suffix(".cnf"): clauses.dimacs(), path: clauses.proof}
            _write_lines(files if suffix == ".lrat" else {path: clauses.dimacs()})
        elif answer.verdict == "yes" and suffix == ".cnf":
            _write_lines({path: necessary_clauses(architecture, data, deadline).dimacs()})
        else:
            lacking = "refutation" if suffix == ".lrat" else "complete set of lemmas"
            warn_not_written(path, f"the verdict is {answer.verdict}, so there is no {lacking}")
    except (Unfinished, Uncertified) as reason:
        warn_not_written(path, str(reason))


def _write_lines(files: Mapping[Path, Iterable[str]]) -> None:
    """Write each file's lines. No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, lines in files.items():
            draft = stack.enter_context(drafted(path))
            with open(draft, "x", encoding="ascii", newline="\n") as file:
                file.writelines(lines)
