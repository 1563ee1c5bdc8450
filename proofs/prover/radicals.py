"""Choosing the two sides to square, so that fewer square roots are left."""

from threshcap.proofs.checker.reals.algebra import Monomial, Poly, Symbol

__all__ = ["sides_to_square"]


def sides_to_square(poly: Poly) -> tuple[Poly, Poly] | None:
    """Two expressions whose difference this is."""
    parts = [Poly(item for item in poly.terms.items() if item[1] > 0)]
    for key in _radicals(poly):
        parts.append(Poly(i for i in poly.terms.items() if _radical(i[0]) == key))
    for symbol in sorted({symbol for key in _radicals(poly) for symbol in key}):
        parts.append(Poly(i for i in poly.terms.items() if symbol in _radical(i[0])))
    if not _radicals(poly) or len(poly.terms) > 60:
        return None
    sides = [(part, part - poly) for part in parts if part.terms and part != poly]
    best = min(sides, key=lambda own: _weight(own[0] ** 2 - own[1] ** 2), default=None)
    return best if best and _weight(best[0] ** 2 - best[1] ** 2) < _weight(poly) else None


def _radical(monomial: Monomial) -> tuple[Symbol, ...]:
    return tuple(s for s, e in monomial if s.kind == "radicand" and 2 * e == 1)


def _radicals(poly: Poly) -> list[tuple[Symbol, ...]]:
    return sorted(set(map(_radical, poly.terms)) - {()})


def _weight(poly: Poly) -> tuple[int, int]:
    symbols = {s for s, e in poly.all_powers() if s.kind == "radicand" and 2 * e == 1}
    return len(symbols), len(_radicals(poly))
