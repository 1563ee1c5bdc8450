"""Every architecture within a budget, sharing no code with the product."""

from functools import cache


def formula(widths):
    return sum(min(widths[:k]) * widths[k - 1] * widths[k] for k in range(1, len(widths)))


def cost(widths, unit):
    return sum(widths) if unit == "nodes" else sum(map(int.__mul__, widths, widths[1:]))


@cache
def within(budget, unit):
    """Each architecture with its cost and its formula."""
    found, layer = [], [(width,) for width in range(1, budget + 1)]
    while layer:
        longer = []
        for widths in layer:
            width = 1
            while (spent := cost(new := (*widths, width), unit)) <= budget:
                longer.append(new)
                found.append((new, spent, formula(new)))
                width += 1
        layer = longer
    return found


def optima(budget, unit, minimize):
    """The best architecture for each (inputs, outputs, depth) that has one; None leaves it free."""
    best = {}
    for widths, spent, value in within(budget, unit):
        if spent == budget or not minimize:
            rank = (value if minimize else -value, len(widths), widths)
            for inputs in (None, widths[0]):
                for outputs in (None, widths[-1]):
                    for key in ((inputs, outputs, None), (inputs, outputs, len(widths))):
                        best[key] = min(best.get(key, rank), rank)
    return {key: rank[2] for key, rank in best.items()}
