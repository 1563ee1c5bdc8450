"""Counting a network's functions class by class, each with its own proof of realizability."""

from collections import Counter
from itertools import product

from ..fields import Record, require, within_limit
from ..question import Question, Unit
from ..realizability.judge import Realizability
from ..realizability.symmetry import Symmetries

CLASSES = "classes (symmetries of the points, and negated or exchanged outputs, keep realizability)"

MAX_VALUES = 20
_NEGATION = str.maketrans("01", "10")

Function = tuple[str, ...]  # Each output's values at the distinct points.


class FunctionClasses:
    """Checks that the classes cover all functions, and adds up the sizes of the realizable ones."""

    def __init__(self, claim: Record, question: Question, lemmas: set[str]) -> None:
        self._points = list(dict.fromkeys(question.points))
        self._values = len(self._points) * len(question.outputs)
        within_limit(self._values, MAX_VALUES, "points times outputs")
        self._asked = {key: claim[key] for key in claim.keys() - {"kind", "count"}}
        if type(claim["points"]) is list:
            distinct = dict(zip(question.points, claim["points"], strict=True))
            self._asked["points"] = list(distinct.values())
        shared = {*question.shares, *question.shares.values()}
        # By position, the outputs whose weights no other unit has and whose value none reads.
        self._independent = {
            position: question.units[node]
            for position, node in enumerate(question.outputs)
            if node not in shared and not question.readers[node]
        }
        self._symmetries = Symmetries(question)
        self._permutations: set[tuple[int, ...]] = set()
        self._covered: set[Function] = set()
        self._computed = 0
        self._judge: Realizability | None = None
        self._lemmas = lemmas
        lemmas.add(CLASSES)

    def take(self, step: Record) -> None:
        if step["rule"] == "class":
            self._close_class()
            self._open_class(step)
        elif self._judge is not None:
            self._judge.take(step)
        else:
            require(step["rule"] == "input map", "a class must come first")
            require("swap" not in step, "only maps of the inputs may come first")
            pairs = self._symmetries.read(step).points
            image = dict(pairs) | {second: first for first, second in pairs}
            self._permutations.add(tuple(self._points.index(image.get(p, p)) for p in self._points))

    def tally(self) -> Counter[str]:
        """The number of functions computed. Call it after the last step."""
        self._close_class()
        require(len(self._covered) == 2**self._values, "some function is in no class")
        return Counter(functions=self._computed)

    def _open_class(self, step: Record) -> None:
        """Begin to check a class's proof, and mark all its functions as covered."""
        labels, verdict = step.get("labels"), step.get("verdict")
        self._judge = Realizability(self._asked | {"labels": labels, "verdict": verdict})
        choices = [_completions(table) for table in step["labels"]]
        is_whole = all(len(tables) == 1 for tables in choices)
        require(is_whole or verdict == "no", "only a refuted class may have don't-cares")
        fresh = [function for function in product(*choices) if function not in self._covered]
        require(fresh, "the class is listed twice")
        self._covered.update(fresh)
        for function in fresh:  # The list grows until it is closed under the symmetries.
            images = self._images(function) - self._covered
            self._covered |= images
            fresh += images
        self._computed += len(fresh) * (verdict == "yes")

    def _close_class(self) -> None:
        """Require that the proof of the current class, if there is one, is complete."""
        if self._judge is not None:
            self._judge.conclude()
            self._lemmas |= self._judge.lemmas

    def _images(self, function: Function) -> set[Function]:
        """The function under each input map, negation of an output and exchange of like ones."""
        images = {
            tuple("".join(table[k] for k in permutation) for table in function)
            for permutation in self._permutations
        }
        latest: dict[Unit, int] = {}
        for k, unit in self._independent.items():
            if unit.is_free:
                images.add((*function[:k], function[k].translate(_NEGATION), *function[k + 1 :]))
            if unit in latest:
                exchanged = {k: function[latest[unit]], latest[unit]: function[k]}
                images.add(tuple(exchanged.get(j, table) for j, table in enumerate(function)))
            latest[unit] = k
        return images


def _completions(table: str) -> list[str]:
    """Every table that results from filling in the don't-cares."""
    return ["".join(bits) for bits in product(*(label.replace("-", "01") for label in table))]
