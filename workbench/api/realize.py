"""Can this architecture compute these labels?"""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.lean import check_statable, with_theorem
from threshcap.api.options import RealizeOptions
from threshcap.api.questions import NetworkKind, names_of, on_inputs_read, read_start
from threshcap.api.realize_result import RealizeResult, realize_result
from threshcap.api.results import announce
from threshcap.api.settings import Settings
from threshcap.models.base.errors import InputError, plural
from threshcap.models.circuit import Circuit
from threshcap.models.formats.read import read_question
from threshcap.models.graphs.matching import Wiring
from threshcap.models.points import LabelledPoints
from threshcap.proofs.answers import realizability
from threshcap.proofs.answers.claims import realizability_claim
from threshcap.text.input_summary import InputSummary

__all__ = ["realize"]


@public
def realize(data: Any, labels: Any = None, **options: Unpack[RealizeOptions]) -> RealizeResult:
    """Decide whether some weights make an architecture give the points their labels.

    A unit fires when w.x + b >= 0, and weights are unbounded. The checker accepts the evidence
    for a yes or a no before it is returned. A formula, voting rule or netlist of over 20 inputs
    is never listed: its no is certified on a few rows, and its yes is computed, by an exact test of
    equivalence.

    Args:
        data: A path, "-", a literal such as "0xe8" or "a & ~b", rows that end in their label,
            a flat truth table, a data frame, a sympy formula or a Boolean callable.
        labels: A label, or a row of them, for each point in `data`. None is a don't-care.
        arch: Text such as "4-3-1", widths, a networkx DiGraph, or a .graphml or .onnx file.
            Default: a neuron per output.
        minimize: "weights" for the least sum of absolute integer weights, or "errors" for the
            fewest rows to give up. The verdict stays that of the exact question.
        weak: Ask instead whether some hyperplane has no row on its wrong side, and some row off
            it. Logistic regression has a finite estimate exactly if there is none.
        engine: For hidden units, "sat" is complete. "milp" only finds; where it finds nothing
            for a finite set of weights, "sat" decides. "auto" runs "sat" beside gradient descent.
        plot: Where to draw the network, and the points if they lie in a plane: .png, .svg, .pdf.

    Raises:
        InputError: If the question cannot be read or is past a limit.

    >>> realize("0xf8").network.units
    (Unit(weights=(1, 1, 2), bias=-2),)
    >>> realize([[0], [1], [2]], [0, 1, 0]).witnesses[0].positive
    (Term(row=2, multiplier=2, point=(Fraction(1, 1),)),)
    """
    arch, engine, goal = options["arch"], options["engine"], options["minimize"]
    settings = Settings.of(options, (data, labels, arch, options["start"]), "network or encoding")
    job, files = settings.job, settings.files
    outputs = None if arch is None else len(settings.network.read(arch).architecture.output_nodes)
    question = read_question(data, labels, replace(settings.reading, outputs=outputs))
    if isinstance(question, Circuit) and _needs_table(question, arch, goal, settings):
        question = on_inputs_read(question, settings.network.unit, settings.deadline)
    rows = names_of(question) if isinstance(question, Circuit) else question
    kind = replace(settings.network, takes_deep_relu=True)
    architecture, notes, _, doubt_of_a_no = _matched(arch, kind, rows)
    if doubt_of_a_no and goal == "errors":
        raise InputError(doubt_of_a_no)
    summary = InputSummary.of(replace(question, notes=question.notes + notes))
    if files.theorem:
        check_statable("realizability", options, RealizeOptions, architecture, question)
    if options["weak"]:
        from threshcap.api.realize_result import realize_weakly

        if goal or options["start"] is not None:
            raise InputError(f"--weak takes no --{'minimize' if goal else 'start'}")
        return realize_weakly(question, architecture, summary, settings)
    if files.encoding:
        from threshcap.api.encodings import check_encodable, write_encoding

        job.refuse_shards(f"--export {files.format}")
        check_encodable(files.encoding, architecture, rows)
    start = read_start(options["start"], architecture, question)
    announce(summary)

    if isinstance(question, Circuit):
        from threshcap.proofs.answers.large_functions import realize_circuit

        answer = realize_circuit(architecture, question, job, files.cert, engine, bool(goal))
        if answer.verdict == "yes":
            files.warn_no_certificate()
    else:
        may_shard = not files.encoding  # LRAT has no shards.
        answer = realizability.realize(
            architecture, rows, job, files.cert, engine, goal, may_shard, start
        )

    if doubt_of_a_no and answer.verdict == "no":
        raise InputError(doubt_of_a_no)
    result = realize_result(answer, rows, summary, job)
    if files.encoding:
        write_encoding(files.encoding, answer, rows, settings.deadline)
    files.write_network(result, result.network, rows.points)
    files.draw(result)
    claim = partial(realizability_claim, architecture, rows, result.verdict)
    steps = answer.evidence.finding.steps
    return with_theorem(result, files, claim, steps, summary.inputs, summary.outputs)


def _needs_table(circuit: Circuit, arch: Any, goal: str | None, settings: Settings) -> bool:
    """Whether the options work only on a table, or the architecture has just the inputs read."""
    kind = settings.network
    if goal == "errors" or settings.files.encoding or kind.hidden == "relu":
        return True
    if arch is None:
        return False
    architecture = kind.read(arch).architecture
    is_trimmed = circuit.inputs > architecture.inputs == circuit.trimmed()[0].inputs
    return architecture.has_relu or is_trimmed


def _matched(arch: Any, kind: NetworkKind, question: LabelledPoints) -> Wiring:
    """Read the architecture, and refuse one whose inputs or outputs are not the question's."""
    if arch is None:
        arch = question.points.dimension, question.outputs
    wiring = kind.wiring(arch, question.points, question.output_names)
    if (outputs := len(wiring.architecture.output_nodes)) != question.outputs:
        raise InputError(
            f"the architecture {wiring.architecture} has {plural(outputs, 'output')}, "
            f"but the input has {question.outputs}"
        )
    return wiring
