"""The signs on which to split before a claim is read: of bases of powers, and lengths of sums."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality.claim import Claim, flattened
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.facts import NEGATIVE, POSITIVE, evident_signs
from threshcap.proofs.checker.inequality.obligations import MAX_BASES, Context, assumed, goals
from threshcap.proofs.checker.inequality.sequences import integer_places, is_integer, trees_in
from threshcap.proofs.checker.inequality.syntax import Formula, Tree, parse_formulas
from threshcap.proofs.prover.base.state import SETBACKS, State
from threshcap.proofs.prover.strategy import Refuter

__all__ = ["bases_for"]


def bases_for(claim: Claim, wider: Claim, deadline: Deadline) -> list[Formula]:
    """The `bases` of the step `goals`. `wider` has the intermediate steps among its assumptions."""
    found = list[Formula]()

    def is_proved(text: str) -> bool:
        """Whether a quick proof is found, given the bases so far."""
        bases = [*found, *parse_formulas(text)]
        earlier = len([goal for goal in goals(claim, (), found) if goal.stage == "base"])
        wanted = [goal.branch for goal in goals(claim, (), bases) if goal.stage == "base"]
        states = (State(branch, len(branch.facts) - 1) for branch in wanted)
        return len(wanted) == earlier or all(Refuter(deadline).attempt(s, 0) for s in states)

    for options in _options(claim, wider):
        with suppress(StopIteration, *SETBACKS):
            if len(found) < MAX_BASES:
                found += parse_formulas(next(filter(is_proved, options)))
    return found


def _options(claim: Claim, wider: Claim) -> Iterator[Sequence[str]]:
    """For each base that needs one, the statements about its sign, the strongest first."""
    contexts = [Context([*case, *claim.general]) for case in claim.cases]
    positive = set.intersection(*(assumed(context)[1] for context in contexts))
    given = list(trees_in(flattened(wider.assumptions)))

    def is_plain(*trees: Tree) -> bool:
        parts = (part for tree in trees for part in tree.walk())
        names = {name for tree in trees for name in tree.names()}
        return names <= {*claim.parameters} and not any(map(integer_places, parts))

    powers = [
        tree for tree in reversed(wider.trees) if tree.head == "^" and any(tree.parts[1].names())
    ]
    for base in dict.fromkeys(tree.parts[0] for tree in powers if is_plain(tree.parts[0])):
        signs, b = evident_signs(Reader(positive=positive).value(base), positive), base.text
        uses = [tree for tree in powers if tree.parts[0] == base]
        if not any(base.names()):
            if signs == NEGATIVE and any(tree in given for tree in uses):
                yield [f"{b} < 0"]
        elif signs != POSITIVE:
            integers = wider.integers | wider.bound | wider.indices
            signed = [f"{b} < 0", f"{b} > 0 or {b} < 0", f"{b} > 0 or {b} = 0 or {b} < 0"]
            is_whole = all(is_integer(tree.parts[1], integers) for tree in uses)
            yield [f"{b} > 0", f"{b} >= 0", *signed * is_whole]
    lengths: dict[str, bool] = {}
    for tree in wider.trees:
        if tree.head == "sum" and tree.parts[3].head != "∞" and is_plain(*tree.parts[2:]):
            reader = Reader(positive=positive)
            with suppress(*SETBACKS):
                reader.value(tree)
            if any(c.source == tree.text and not c.is_necessary for c in reader.conditions):
                length = str(Reader().value(tree.parts[3]) - Reader().value(tree.parts[2]))
                lengths[length] = lengths.get(length, False) or tree in given
    for length, is_assumed in lengths.items():
        if is_assumed or not _plainly_follows(claim, f"{length} >= 0"):
            yield [f"{length} >= 0 or {length} < 0"]


def _plainly_follows(claim: Claim, text: str) -> bool:
    branches = (
        goal.branch for goal in goals(claim, (), parse_formulas(text)) if goal.stage == "base"
    )
    return not any(branch.signs_of(branch.facts[-1].poly) for branch in branches)
