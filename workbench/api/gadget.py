"""The paper's constructions as networks, each checked against what it promises."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Unpack, get_args

from threshcap.api.gadget_recipes import Choices, build
from threshcap.api.shared.arguments import check_choice, check_seed
from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import GadgetOptions
from threshcap.api.shared.pictured import Pictured, Scene
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, as_text, plural
from threshcap.models.base.numbers import readable_number
from threshcap.models.formats.pacing import ReadingOutOfTime
from threshcap.models.gadgets.enrichment import Recipe
from threshcap.models.gadgets.gadget import Gadget
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.solver.gadgets.check import Method, check_promise
from threshcap.text.abridging import abridged
from threshcap.text.gadgets import gadget_lines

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

    name: str
    source: str
    network: Network = field(repr=False)
    input_names: tuple[str, ...]
    budget: tuple[int, ...]
    promise: str
    check: Method | None = None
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
            "architecture": list(self.network.widths),
            "budget": list(self.budget),
            "lower": self.lower,
            "dimension": self.dimension,
            "ratio": self.ratio,
            "optimal": self.optimal,
            "notes": list(self.notes),
            "network": self.network.to_json(),
        }

    def __str__(self) -> str:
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
def gadget(
    name: str,
    *arguments: Any,
    on: Any = None,
    recipe: Recipe | None = None,
    short_selector: bool = False,
    seed: int = 0,
    check: Method | None = None,
    **options: Unpack[GadgetOptions],
) -> GadgetResult:
    """Build one of the paper's constructions with integer weights, and check its promise.

    Args:
        name: and, or, nand, nor, not, identity, equal, clause, exponential, lift, multiplex,
            enrich, enrich-set, stack, strong-stack or piecewise.
        arguments: Those of the command, as text or as values. A function is what `realize` takes,
            a `Unit`, a layered `Network`, or the path of a saved one.
        on: For lift, the points u, one for each function. Default: the unit vectors. For
            enrich-set, the set.
        recipe: For enrich, "balanced" or "general". Default: balanced where the sizes allow it.
        short_selector: For stack, drop the selector's high bits in the upper layers.
        seed: For the functions that a stack draws at random, for enrich-set, and for sampling.
        check: "exhaustive", "sat" or "sampling". Default: the first of them that is feasible.
        time_limit: Seconds by the clock, after which the verdict is unknown.

    Raises:
        InputError: If the arguments cannot be read, do not suit the gadget, or are past a limit.

    >>> result = gadget("multiplex", "a & b", "a | b")
    >>> result.verdict, result.input_names, result.network([0, 1, 0]), result.network([0, 1, 1])
    ('yes', ('a', 'b', 's1'), (0,), (1,))
    """
    settings = Settings.of(options, (*arguments, on), "network")
    files, reading = settings.files, settings.reading
    if on is None:
        reading.refuse_table_options("a gadget without --on")
    for option, choice, known in ("check", check, Method), ("recipe", recipe, Recipe):
        if choice is not None:
            check_choice(option, choice, get_args(known))
    seed = check_seed(seed)
    if as_text(name) == "enrich-set" and check not in (None, "exhaustive"):
        raise InputError("enrich-set is always checked on all its points; leave out --check")
    # A short limit still leaves time to build a small gadget, which is then given unchecked.
    building = settings.deadline.with_grace()
    choices = Choices(seed, on, recipe, short_selector, replace(reading, deadline=building))
    try:
        built = build(name, arguments, choices)
    except Unfinished:
        raise ReadingOutOfTime("the time limit was reached before the gadget was built") from None
    result = GadgetResult(
        verdict="unknown",
        basis=None,
        name=name,
        source=built.source,
        network=replace(built.network, input_names=built.input_names, output_names=()),
        input_names=built.input_names,
        budget=built.budget,
        promise=built.promise.statement,
        lower=built.lower,
        dimension=built.dimension,
        ratio=built.ratio,
        optimal=built.is_best,
        notes=built.notes,
        reason=built.doubt,
    )
    if built.doubt:
        files.write_network(result, None, None)
        return files.draw(result)
    try:
        found = check_promise(built.network, built.promise, settings.deadline, check, seed)
    except Unfinished as reason:
        result = replace(result, reason=f"{reason}, so the promise is not checked")
    else:
        # The constructions are theorems, so this is a bug of ours and not an answer of no.
        if found.counterexample is not None:
            point = ", ".join(map(readable_number, found.counterexample))
            raise RuntimeError(f"{name} breaks its promise at ({point})")
        result = replace(result, check=found.method, points=found.points)
        if found.method == "sampling":
            sample = plural(found.points or 0, "sampled input")
            result = replace(result, reason=f"it holds on {sample}, which is no proof")
        else:
            result = replace(result, verdict="yes", basis="computed")
    points = _promised_points(built) if files.format in (".onnx", ".v", ".blif") else None
    files.write_network(result, result.network, points)
    scene = Scene(f"{name} ({built.source})", result.network)
    return files.draw(result, scene)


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
    choices = ([[own[k]] if k in own else [0, 1] for k in inputs] for own in settings)
    points = (point for choice in choices for point in product(*choice))
    return PointSet.from_ratios([x.as_integer_ratio() for x in point] for point in points)
