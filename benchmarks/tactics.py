"""What each tactic of the prover is worth, on the lists of claims in `tests/reference/`.

`python benchmarks/tactics.py` counts the claims in which each tactic closes a branch.
`python benchmarks/tactics.py NAME...` also lists those that are lost when these are switched off.
"""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from threshcap import prove
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.table import Tactic

LISTS = Path(__file__).parents[1] / "tests" / "reference"
TABLES = {name: getattr(Refuter, name) for name in ("tactics", "power_tactics", "discrete_tactics")}


class Watched:
    """A tactic's function, which notes its successes. The marks on a branch take it for that."""

    def __init__(self, tactic: Tactic, successes: set[str]) -> None:
        self._tactic, self._successes = tactic, successes

    def __call__(self, *arguments: Any) -> Any:
        proof = self._tactic.run(*arguments)
        self._successes.add(self._tactic.name)
        return proof

    def __eq__(self, other: object) -> bool:
        return other is self._tactic.run

    def __hash__(self) -> int:
        return hash(self._tactic.run)


def listed_claims() -> Iterator[tuple[str, ...]]:
    for path in sorted([*LISTS.glob("*lemmas.txt"), *LISTS.glob("inequalities*.txt")]):
        for line in path.read_text().splitlines():
            if line.startswith("yes"):
                yield (*map(str.strip, line.split(";")), "", "")[1:4]


def tactics_used(row: tuple[str, ...], off: Collection[str] = ()) -> set[str] | None:
    """The tactics that succeeded on the way to a proof, or None if none was found."""
    successes = set[str]()
    for name, table in TABLES.items():
        watched = [t._replace(run=Watched(t, successes)) for t in table if t.name not in off]
        setattr(Refuter, name, watched)
    return successes if prove(row[0], assume=row[1], integer=row[2]).verdict == "yes" else None


def main(off: list[str]) -> None:
    users = defaultdict(list)
    for row in listed_claims():
        for name in tactics_used(row) or ():
            users[name].append(row)
    for tactic in (tactic for table in TABLES.values() for tactic in table):
        print(f"{len(users[tactic.name]):4} {tactic.name}")
    for row in dict.fromkeys(row for name in off for row in users[name]):
        if tactics_used(row, off) is None:
            print("lost:", " ; ".join(row))


if __name__ == "__main__":
    main(sys.argv[1:])
