"""The paper's constructions as networks, each checked against what it promises."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Unpack

from threshcap.api.gadget_recipes import Choices, build
from threshcap.api.keywords import public
from threshcap.api.options import CheckMethod, GadgetOptions
from threshcap.api.results import Pictured, Scene, announce
from threshcap.api.settings import Settings
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, as_text, plural
from threshcap.models.gadgets.gadget import Gadget
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.proofs.answers.gadgets import check_gadget
from threshcap.text.equations import gadget_lines
from threshcap.text.notation import abridged

__all__ = ["GadgetResult", "gadget"]

_MOST_POINTS = 200_000
_NOTES_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class GadgetResult(Pictured):
    """The answer of `gadget`: a `network`, and a verdict on its `promise`.

    `check` is "exhaustive" or "sat" for a yes. If it is "sampling", or None because time ran out,
    the verdict is unknown. `points` counts the inputs that were tried. `budget` is the width that
    `source` allows each layer, inputs first. An enrichment also has the affine `dimension` of its
    image, and a `lower` bound in bits on the image's capacity. For enrich-set, `ratio` is
    `lower` over M log2|S|, and `optimal` says whether no layer does better.
    """

    name: str | None = None
    source: str | None = None
    network: Network | None = field(default=None, repr=False)
    input_names: tuple[str, ...] = ()
    budget: tuple[int, ...] = ()
    promise: str | None = None
    check: CheckMethod | None = None
    points: int | None = None
    lower: float | None = None
    dimension: int | None = None
    ratio: float | None = None
    optimal: bool | None = None
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "name": self.name,
            "source": self.source,
            "promise": self.promise,
            "check": self.check,
            "points": self.points,
            "input_names": list(self.input_names),
            "architecture": self.network and list(self.network.widths),
            "budget": list(self.budget),
            "lower": self.lower,
            "dimension": self.dimension,
            "ratio": self.ratio,
            "optimal": self.optimal,
            "notes": list(self.notes),
            "network": self.network and self.network.to_json(),
        }

    def __str__(self) -> str:
        if self.network is None:
            return super().__str__()
        if self.verdict == "unknown":
            outcome = f"unknown: {self.reason}"
        elif self.check == "sat":
            outcome = f"yes: it holds on every input, by SAT ({self.basis})"
        else:
            tried = plural(self.points or 0, "point")
            outcome = f"yes: it holds on every input, by trying {tried} ({self.basis})"
        layers = gadget_lines(self.network, self.budget, self.input_names)
        details = [*abridged(self.notes, _NOTES_SHOWN), *abridged(layers)]
        heading = [f"gadget: {self.name} ({self.source})", f"promise: {self.promise}", outcome]
        return "\n".join([*heading, *(f"  {line}".rstrip() for line in details)])


@public
def gadget(name: str, *arguments: Any, **options: Unpack[GadgetOptions]) -> GadgetResult:
    """Build one of the paper's constructions with integer weights, and check its promise.

    Args:
        name: and, or, nand, nor, not, identity, equal, clause, exponential, lift, multiplex,
            enrich, enrich-set, stack, strong-stack or piecewise.
        arguments: Those of the command, as text or as values. A function is what `realize` takes,
            a `Unit`, a layered `Network`, or the path of a saved one.

    Raises:
        InputError: If the arguments cannot be read, do not suit the gadget, or are past a limit.

    >>> result = gadget("multiplex", "a & b", "a | b")
    >>> result.verdict, result.input_names, result.network([0, 1, 0]), result.network([0, 1, 1])
    ('yes', ('a', 'b', 's1'), (0,), (1,))
    """
    on, seed, method = options["on"], options["seed"], options["check"]
    settings = Settings.of(options, (*arguments, on), "network")
    files, reading = settings.files, settings.reading
    if on is None:
        reading.refuse_table_options("a gadget without --on")
    if as_text(name) == "enrich-set" and method not in (None, "exhaustive"):
        raise InputError("enrich-set is always checked on all its points; leave out --check")
    # A short limit still leaves time to build a small gadget, which is then given unchecked.
    building = replace(reading, deadline=settings.deadline.with_grace())
    choices = Choices(seed, on, options["recipe"], options["short_selector"], building)
    try:
        built = build(name, arguments, choices)
    except Unfinished:
        raise Unfinished("the time limit was reached before the gadget was built") from None
    announce()

    answer = check_gadget(name, built, settings.deadline, method, seed)

    network = replace(built.network, input_names=built.input_names, output_names=())
    result = GadgetResult(
        **answer.headline,
        name=name,
        source=built.source,
        network=network,
        input_names=built.input_names,
        budget=built.budget,
        promise=built.promise.statement,
        check=answer.evidence.method if answer.evidence else None,
        points=answer.evidence.points if answer.evidence else None,
        lower=built.lower,
        dimension=built.dimension,
        ratio=built.ratio,
        optimal=built.is_best,
        notes=built.notes,
        _scene=None if built.doubt else Scene(f"{name} ({built.source})", network),
    )
    needs_points = files.format in (".onnx", ".v", ".blif") and not built.doubt
    points = _promised_points(built) if needs_points else None
    files.write_network(result, None if built.doubt else network, points)
    files.draw(result)
    return result


def _promised_points(built: Gadget) -> PointSet | None:
    """Return the inputs that the promise speaks of, or None if they are all bits."""
    if built.promise.injective_on is not None:
        return built.promise.injective_on
    settings = list(map(dict, dict.fromkeys(case.when for case in built.promise.cases)))
    if all(value in (0, 1) for setting in settings for value in setting.values()):
        return None
    inputs = range(len(built.input_names))
    if sum(2 ** (len(inputs) - len(setting)) for setting in settings) > _MOST_POINTS:
        raise InputError(
            f"--export: ONNX and Verilog take at most {_MOST_POINTS:,} points that are not bits"
        )
    choices = ([[fixed[k]] if k in fixed else [0, 1] for k in inputs] for fixed in settings)
    points = (point for choice in choices for point in product(*choice))
    return PointSet.from_ratios([x.as_integer_ratio() for x in point] for point in points)
