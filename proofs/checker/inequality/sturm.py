"""Sturm's theorem: counting the real roots of a polynomial, given constant term first."""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import gcd, inf, lcm

from ..fields import within_limit
from ..heartbeat import beat

MAX_WORK = 3_000_000

# The only floats are the two infinities, which are compared and never computed with.
End = Fraction | float
Coefficients = tuple[int, ...]


def integral(values: list[Fraction]) -> Coefficients:
    scale = lcm(*(value.denominator for value in values))
    return _primitive([int(value * scale) for value in values])


def sign_at(poly: Coefficients, point: End) -> int:
    beat()
    if isinstance(point, float):
        value = poly[-1] * (1 if point == inf or len(poly) % 2 else -1)
    else:
        value, scale = 0, 1
        for coefficient in reversed(poly):
            value, scale = value * point.numerator + coefficient * scale, scale * point.denominator
    return (value > 0) - (value < 0)


def count_roots(poly: Coefficients, low: End, high: End) -> int:
    """The number of distinct roots from `low` to `high`, both included."""
    chain = _chain(poly)

    def changes(point: End) -> int:
        return sum(a != b for a, b in pairwise(filter(None, (sign_at(p, point) for p in chain))))

    return changes(low) - changes(high) + (sign_at(poly, low) == 0)


@lru_cache(maxsize=64)
def _chain(poly: Coefficients) -> list[Coefficients]:
    """The Sturm sequence of the polynomial with its repeated factors removed."""
    chain = [poly, _primitive([i * c for i, c in enumerate(poly)][1:])]
    while chain[-1]:
        work = sum(c.bit_length() for link in chain for c in link)
        within_limit(work // 8, MAX_WORK, "bytes in a Sturm sequence")
        chain.append(tuple(-c for c in _divide(chain[-2], chain[-1])[1]))
    return chain[:-1] if len(chain[-2]) == 1 else _chain(_divide(poly, chain[-2])[0])


def _divide(top: Coefficients, bottom: Coefficients) -> tuple[Coefficients, Coefficients]:
    """Positive multiples of the quotient and of the remainder."""
    rest, quotient, scale = list(top), list[int](), abs(bottom[-1])
    while len(rest) >= len(bottom):
        beat()
        factor = rest.pop() * (bottom[-1] // scale)
        if factor:
            rest, quotient = [c * scale for c in rest], [c * scale for c in quotient]
            for i, c in enumerate(bottom[:-1], len(rest) - len(bottom) + 1):
                rest[i] -= factor * c
        quotient.insert(0, factor)
    return _primitive(quotient), _primitive(rest)


def _primitive(values: list[int]) -> Coefficients:
    while values and not values[-1]:
        values.pop()
    divisor = gcd(*values)
    return tuple(value // divisor for value in values)
