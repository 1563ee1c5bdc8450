"""Are these real rules weighted votes? If not, which trade shows it, and what is the dimension?

Populations are approximate. Run it with `python examples/voting_analyst.py`.
"""

import threshcap


def vote(quota: int | str, weights: dict[str, int]) -> str:
    return f"[{quota}; {', '.join(f'{name}={weight}' for name, weight in weights.items())}]"


# The Council of the EU under the Treaty of Nice: votes, and people in units of 100,000.
STATES = {
    "DE": (29, 823), "FR": (29, 634), "UK": (29, 609), "IT": (29, 591), "ES": (27, 445),
    "PL": (27, 381), "RO": (14, 216), "NL": (13, 164), "EL": (12, 112), "PT": (12, 106),
    "BE": (12, 106), "CZ": (12, 103), "HU": (12, 101), "SE": (10, 91), "AT": (10, 83),
    "BG": (10, 77), "DK": (7, 54), "SK": (7, 54), "FI": (7, 53), "IE": (7, 43), "LT": (7, 34),
    "LV": (4, 23), "SI": (4, 20), "EE": (4, 13), "CY": (4, 8), "LU": (4, 5), "MT": (3, 4),
}  # fmt: skip
VOTES = {state: votes for state, (votes, _) in STATES.items()}
PEOPLE = {state: people for state, (_, people) in STATES.items()}
# Canada's provinces, in percent of the people.
PROVINCES = {
    "ON": 34, "QC": 29, "BC": 9, "AB": 7, "MB": 5, "SK": 5, "NS": 4, "NB": 3, "NL": 3, "PE": 1,
}  # fmt: skip

CANADA = f"[7; 1x10] & {vote('50%', PROVINCES)}"
RULES = {
    "UN Security Council": "[5; permanent=1x5] & [9; permanent=1x5, elected=1x10]",
    "Council of the EU": f"{vote(255, VOTES)} & [14; 1x27] & {vote('62%', PEOPLE)}",
    "US federal law": (
        "[218; rep=1x435] & ([51; sen=1x100] | [50; sen=1x100] & vice) & president"
        " | [290; rep=1x435] & [67; sen=1x100]"
    ),
}

for name, rule in RULES.items():
    print(f"{name}\n{threshcap.realize(rule, minimize='weights')}\n")

# The dimension is the fewest weighted votes that must all pass.
print(f"Canada's amending formula\n{threshcap.width(CANADA, readout='and')}")
