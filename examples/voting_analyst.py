"""Is a council's rule a weighted vote, and what are its smallest weights? The council is made up.

Run it with `python examples/voting_analyst.py`.
"""

from itertools import compress, product

import threshcap

TOWNS = ("Ash", "Birch", "Cedar", "Elm", "Fir", "Oak")
RESIDENTS = (41, 38, 22, 19, 17, 2)  # In thousands.
COALITIONS = list(product((0, 1), repeat=len(TOWNS)))


def has_most_residents(coalition: tuple[int, ...]) -> bool:
    return 2 * sum(compress(RESIDENTS, coalition)) > sum(RESIDENTS)


def has_double_majority(coalition: tuple[int, ...]) -> bool:
    return has_most_residents(coalition) and sum(coalition) >= 3


def has_two_chambers(coalition: tuple[int, ...]) -> bool:
    return any(coalition[:2]) and sum(coalition[2:]) >= 2


RULES = {
    "Most of the residents": has_most_residents,
    "Most of the residents, and three towns": has_double_majority,
    "One of the two large towns, and two of the four small ones": has_two_chambers,
}

for name, wins in RULES.items():
    result = threshcap.realize(COALITIONS, list(map(wins, COALITIONS)), minimize="weights")
    print(f"{name}: {'weighted' if result else 'not weighted'} ({result.basis})")
    if result:
        (vote,) = result.network.units
        weights = (f"{town} {weight}" for town, weight in zip(TOWNS, vote.weights, strict=True))
        print(f"  quota {-vote.bias}:", ", ".join(weights))
        continue
    # The witness is a trade: the same members, regrouped, turn winning coalitions into losing ones.
    (trade,) = result.witnesses
    for outcome, terms in (("wins", trade.positive), ("loses", trade.negative)):
        for term in terms:
            print(f"  {outcome}: {term.multiplier} x {{{', '.join(compress(TOWNS, term.point))}}}")
