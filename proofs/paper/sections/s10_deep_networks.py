"""Section 10: networks of any depth, and restricted capacity."""

from itertools import combinations, product
from random import Random

from flint import arb

from threshcap.models.capacity_formula import estimate, hypothesis_fault
from threshcap.models.gadgets.stack import Selector, random_modules, stack
from threshcap.models.graphs.builder import neuron
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Points, Shape
from threshcap.proofs.paper.sections.shared import (
    CUBE_SETS,
    HYPOTHESIS,
    LAYERS,
    SHAPES,
    TOTAL,
    WIDTHS,
    bits,
    cube,
    expands_slowly,
    instances,
    joined,
    log2,
    meets_hypothesis,
    most_regions,
    table,
    threshold_units,
)
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    correction,
    proved,
    refuted,
    slip,
    step,
)

__all__ = ["STATEMENTS"]

_DEEP = [(4, 3, 3, 3, 3), (3, 4, 2, 3, 3, 2), (4, 3, 3, 3, 3, 3, 3)]


def _stacks(selector: Selector) -> Cases:
    def compare(lab: Lab, A: Shape, seed: int) -> Chain:
        return lab.keeps(stack(random_modules(A, Random(seed)), selector, A)), "=", True

    return Cases(compare, A=_DEEP, seed=range(4))


def _distinct(selector: Selector) -> Cases:
    """Check that different choices of one-input modules give different stacked functions."""

    def compare(lab: Lab, modules: int) -> Chain:
        points = cube(1 + (modules - 1).bit_length())
        choices = product(map(neuron, threshold_units(1)), repeat=modules)
        tables = {table(stack(choice, selector).network, points) for choice in choices}
        return len(tables), "=", lab.count((1, 1)) ** modules

    return Cases(compare, modules=[4])


def _vc_dimension(points: Points) -> int:
    columns = list(zip(*points, strict=True))
    choices = (chosen for d in range(1, len(columns) + 1) for chosen in combinations(columns, d))
    return max(
        (
            len(choice)
            for choice in choices
            if len(set(zip(*choice, strict=True))) == 2 ** len(choice)
        ),
        default=0,
    )


def _restricted(lab: Lab, S: Points, later: Shape, d: int) -> Chain | None:
    return (lab.count((len(S[0]), *later), S), ">=", lab.count((d, *later))) if d else None


def _sauer_shelah(size: int, n: int) -> int:
    return next(d for d in range(n + 1) if most_regions(n, d) >= size)


def _has_small_top(shape: Shape) -> bool:
    """Return whether the relaxed condition of section 10.4 holds, with the constant 3."""
    return all(
        min(shape[: k + 1]) >= 3 * bits((len(shape) - k) * width) for k, width in enumerate(shape)
    )


_SOME_SETS = Family("every fifth nonempty subset of H^3, by size", CUBE_SETS.members[4:255:5])

STATEMENTS = (
    Statement(
        "10.1",
        "C(n1..n4,1) has the order of F(n1..n4), if n_j >= 3 ceil(log n_k) for j < k",
        instances(
            (64, 128, 128, 128),
            (200, 200, 200, 200),
            factor=8,
            meet=expands_slowly,
            plus_output=True,
        ),
    ),
    Statement(
        "10.2",
        "C(6 n1..6 nL,1) is at least of the order of F(n1..nL), if L >= 5 and n_j >= 3 "
        "ceil(log(L n_k)) for j < k",
        checked("the stack reveals each module, within the widths of step 3", _stacks("full")),
        step(
            proved(
                "those widths are at most 6 nk",
                ForAll("2 + 2*(n + t) + low + t <= 6*n", "low <= n, n >= 3*t, t >= 1"),
            )
        ),
        checked(
            "C >= F on the architecture named, by `bounds`",
            Cases(
                lambda lab, A: (
                    (lab.bits((*(6 * n for n in A), 1))[0], ">=", estimate(A))
                    if expands_slowly(A, len(A))
                    else None
                ),
                A=[(24,) * 5],
            ),
        ),
        erratum=Erratum(
            "misprint",
            "The first OR joins modules 1 and 2, and the clause comes from Lemma 4.3, not 4.2. "
            "This is wording only: the widths and the layers are right.",
        ),
    ),
    Statement(
        "10.3",
        f"C(n1..nL,1) has the order of F(n1..nL), if {HYPOTHESIS}",
        instances(
            (256, 256),
            (200, 200, 200, 200),
            (200, 200, 200, 200, 1),
            factor=8,
            meet=meets_hypothesis,
            plus_output=True,
        ),
        slip(
            "floor(nL/6) is a width for every admissible architecture",
            Cases(
                lambda lab, A: None if hypothesis_fault(A) else (A[-1] // 6, ">=", 1),
                A=[(200, 200, 200, 200, 1)],
            ),
        ),
        correction(
            proved(
                "a last layer of c <= 5 units can be dropped: its term is at most 5 times the "
                "one before",
                ForAll("min(low, b)*b*c <= 5*low*a*b", "low, a, b >= 1, 1 <= c <= 5"),
            )
        ),
        erratum=Erratum(
            "gap in a proof",
            "The proof divides every width by 6, which leaves nothing of a last layer with fewer "
            "than 6 units. Dropping that layer costs only a constant factor, so the theorem "
            "stands. The proof of Theorem 3.1 applies it only to wide layers.",
        ),
    ),
    Statement(
        "footnote 3",
        "floor(n_j/6) >= 3 ceil(log(L floor(n_k/6))), if n_j >= 18 log(L n_k) and n_k >= 6",
        proved(
            "each of its steps holds, with y = log(L n_k), c = ceil(y - log 6) and a = n_j",
            ForAll("ceil(y - log2(6)) <= y"),
            ForAll("floor(a/6) >= 3*c", "a >= 18*c", integer="a, c"),
            ForAll("0 < L*floor(n/6) <= L*n/6", "L >= 2, n >= 6"),
            ForAll("log2(u) <= log2(v)", "0 < u <= v"),
            ForAll("ceil(u) <= ceil(v)", "u <= v"),
        ),
        section="10",
    ),
    Statement(
        "§10.3",
        "C(n1..nL,1) <= 2^n1, so it has the order of F only if n1 is at least of the order of "
        "log(N - n1)",
        checked(
            "C <= 2^n1 with one output",
            Cases(
                lambda lab, A: (lab.count(A), "<=", 2**2 ** A[0]) if A[-1] == 1 else None, A=SHAPES
            ),
        ),
        proved(
            "F >= n2 + ... + nL, which shows that the hypothesis is needed for j = 1",
            ForAll("C >= T", WIDTHS, LAYERS.having("low, last >= 1, C >= T", T=TOTAL)),
        ),
        slip(
            "(10.8), with j <= k, holds where Theorem 3.1 applies; take j = k = L",
            Cases(
                lambda lab, A: (
                    None if hypothesis_fault(A) else (A[-1], ">=", 18 * log2(len(A) * A[-1]))
                ),
                A=[(200, 200, 200, 200, 1)],
            ),
        ),
        erratum=Erratum(
            "misprint",
            "Display (10.8) has j <= k, which would forbid a single output. Theorem 3.1 has j < "
            "k, which is right.",
        ),
    ),
    Statement(
        "§10.4",
        "C has the order of F, if n_j >= c log((L - k + 1) n_k) for j <= k, with a large enough c",
        instances((128, 128, 64, 32, 16, 1), factor=16, meet=_has_small_top),
        checked(
            "with a flag, the stack with a shrinking selector reveals each module", _stacks("short")
        ),
        slip("dropping selector bits keeps all the functions", _distinct("unflagged")),
        correction(checked("with a flag, it keeps them all", _distinct("short"))),
        erratum=Erratum(
            "error in a proof",
            "The shortened clause in the sketch is not equivalent to the full one: an upper "
            "module also answers to the code of a lower one. One more unit in each layer repairs "
            "it, by recording that all dropped bits were 0.",
        ),
    ),
    Statement(
        "10.4",
        "C(S,n1..nL) >= C(d,n2..nL), if S in H^n1 has VC dimension d",
        checked(
            "it holds, here in terms of T",
            Cases(
                lambda lab, S, later: _restricted(lab, S, later, _vc_dimension(S)),
                S=_SOME_SETS,
                later=[(1,), (2, 1)],
            ),
        ),
        slip(
            "C(H^d,n2..nL,1) = C(d,n2..nL)",
            Cases(lambda lab, A: (lab.count((*A, 1)), "=", lab.count(A)), A=[(2, 2)]),
        ),
        erratum=Erratum(
            "misprint",
            "H^a stands for H^d, and one capacity in the proof has an output unit too many. The "
            "lemma stands.",
        ),
    ),
    Statement(
        "10.5",
        "C(S,n1..nL) >= C(d,n1..nL) for some d at least of the order of n/log(e n1/n), if S in "
        "H^n1 has |S| <= 2^n",
        refuted(
            "|S| <= 2^n is enough for some d >= 1",
            Cases(lambda lab, S, d: _restricted(lab, S, (1,), d), S=[cube(4)[:1]], d=[1]),
        ),
        slip(
            "C(S,n1..nL) >= C(d,n1..nL), for the d of the proof",
            Cases(
                lambda lab, S: (lab.count(on=S), ">=", lab.count((_vc_dimension(S), len(S[0]), 1))),
                S=[cube(2)],
            ),
        ),
        correction(
            checked(
                "if |S| >= 2^n, then C(S,n1..nL) >= C(d,n2..nL) for the least d whose "
                "Sauer-Shelah sum reaches |S|",
                Cases(
                    lambda lab, S: (_vc_dimension(S), ">=", _sauer_shelah(len(S), len(S[0]))),
                    S=CUBE_SETS,
                ),
                Cases(
                    lambda lab, S, later: _restricted(lab, S, later, _sauer_shelah(len(S), 3)),
                    S=_SOME_SETS,
                    later=[(1,), (2, 1)],
                ),
            )
        ),
        correction(
            checked(
                "that d is at least n/(2 log(e n1/n))",
                Cases(
                    lambda lab, n1, n: (
                        (
                            2 * _sauer_shelah(2**n, n1) * (arb.const_e() * n1 / n).log_base(2),
                            ">=",
                            n,
                        )
                        if n <= n1
                        else None
                    ),
                    n1=range(1, 41),
                    n=range(1, 41),
                ),
            )
        ),
        erratum=Erratum(
            "misprint",
            "The hypothesis must be |S| >= 2^n, which the proof calls a lower bound, and the last "
            "capacity must be C(d,n2..nL). Either may be a fault of the scan.",
        ),
    ),
    Statement(
        "10.6",
        "C(S,n1..nL) = C(d,n2..nL), if S is a whole d-cube",
        checked(
            "a cube, as a face of a larger one, has the unrestricted count",
            Cases(
                lambda lab, A: (
                    lab.count((A[0] + 1, *A[1:]), joined(cube(A[0]), ((1,),))),
                    "=",
                    lab.count(A),
                ),
                A=[(2, 1), (3, 1), (2, 2, 1), (3, 2, 1)],
            ),
        ),
    ),
)
