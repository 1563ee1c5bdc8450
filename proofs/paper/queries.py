"""The counts, bounds and proofs that checks ask for, cached for one run."""

from collections.abc import Callable
from math import ceil, floor
from typing import Any

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.gadgets.gadget import Gadget
from threshcap.solver.gadgets.check import check_promise

__all__ = ["Lab", "Points", "Shape"]

Shape = tuple[int, ...]
Points = tuple[tuple[int, ...], ...]


class Lab:
    """Answers the questions of checks, and raises `Unfinished` for an unknown.

    `ask(name, *arguments, **options)` must call the public function of that name.
    """

    def __init__(self, ask: Callable[..., Any], deadline: Deadline) -> None:
        self.deadline = deadline
        self._ask = ask
        self._answers: dict[str, Any] = {}

    def _answer(self, name: str, *arguments: Any, **options: Any) -> Any:
        key = repr((name, arguments, options))
        if key not in self._answers:
            self._answers[key] = self._decided(name, *arguments, **options)
        return self._answers[key]

    def _decided(self, name: str, *arguments: Any, **options: Any) -> Any:
        answer = self._ask(name, *arguments, **options)
        if getattr(answer, "verdict", None) == "unknown":
            self.deadline.check()
            raise Unfinished(answer.reason)
        return answer

    def count(self, shape: Shape | None = None, on: Points | None = None, **kind: Any) -> int:
        """Return T, the number of functions. The default is one neuron, on the cube."""
        return int(self._answer("count", shape, on=on, **kind).count)

    def functions(self, shape: Shape, on: Points | None = None) -> list[tuple[int, ...]]:
        return list(self._answer("functions", shape, on=on))

    def regions(self, normals: Points, affine: bool = False) -> int:
        return int(self._answer("regions", normals, affine=affine).count)

    def bits(self, shape: Shape) -> tuple[int, int]:
        """Return integers that enclose the capacity.

        They rest on no published count, nor on Proposition 5.2, which they are used to test.
        """
        arguments = self._answer("bounds", shape).arguments
        usable = [own for own in arguments if not own.cited and own.rule != "formula"]
        lower = max((own.bits for own in usable if own.side == "lower"), default=0)
        return floor(lower), ceil(min(own.bits for own in usable if own.side == "upper"))

    def prove(self, claim: str, **options: Any) -> Any:
        return self._decided("prove", claim, **options)

    def optimize(self, **letters: Any) -> Any:
        return self._answer("optimize", **letters)

    def keeps(self, gadget: Gadget) -> bool:
        """Return whether the gadget keeps its promise on every input, within its widths."""
        check = check_promise(gadget.network, gadget.promise, self.deadline, "exhaustive")
        widths = zip(gadget.network.widths, gadget.budget, strict=True)
        return check.counterexample is None and all(width <= most for width, most in widths)
