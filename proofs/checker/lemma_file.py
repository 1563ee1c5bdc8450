"""The judge of several named inequalities, where a proof may use instances of earlier ones.

Soundness: if it concludes, each of the `claims` has its verdict. Nothing is said of those that are
`left_out`. The trusted lemmas are those of the kind `inequality`.
"""

from .fields import Record, array, record, require
from .inequality import Inequality
from .inequality.claim import Claim


class LemmaFile:
    def __init__(self, claim: Record) -> None:
        record(claim, "the claim", {"kind", "claims", "left_out"})
        self._proved: dict[str, Claim] = {}
        self._waiting: list[tuple[str, Inequality]] = []
        for entry in array(claim.get("claims"), "claims"):
            name, inner = array(entry, "a name and a claim", 2)
            self._waiting.append((name, Inequality(inner, self._proved)))
        left_out = array(claim.get("left_out", []), "left_out")
        names = [*(name for name, _ in self._waiting), *left_out]
        is_named = all(type(name) is str and name.isprintable() for name in names)
        require(self._waiting and is_named and len({*names}) == len(names), "name each claim once")
        self._current: tuple[str, Inequality] | None = None
        self.lemmas: set[str] = set()
        lines = [f"{name!r}: {judge.statement}" for name, judge in self._waiting]
        if left_out:
            lines.append(f"nothing is claimed of {', '.join(map(repr, left_out))}")
        self.statement = "these hold:\n    " + ";\n    ".join(lines)

    def take(self, step: Record) -> None:
        if step["rule"] == "next":
            record(step, "the step", {"rule"})
            self._close()
            require(self._waiting, "there is no further claim")
            self._current = self._waiting.pop(0)
        else:
            require(self._current, "the first step must be 'next'")
            assert self._current
            self._current[1].take(step)

    def conclude(self) -> None:
        self._close()
        require(not self._waiting, "a claim is left without its evidence")

    def _close(self) -> None:
        if self._current:
            name, judge = self._current
            judge.conclude()
            self.lemmas |= judge.lemmas
            if judge.is_true:
                self._proved[name] = judge.claim
