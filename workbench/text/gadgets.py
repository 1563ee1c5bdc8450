"""A gadget as text: each layer's width beside its budget and, if it is small, its units."""

from collections import Counter
from collections.abc import Sequence

from threshcap.models.network import Network, by_layer
from threshcap.text.equations import network_lines
from threshcap.text.input_summary import InputSummary, shown_name
from threshcap.text.tables import TextTable

__all__ = ["gadget_lines"]

_UNITS_SHOWN = 20
_INPUTS_SHOWN = 12


def gadget_lines(network: Network, budget: Sequence[int], inputs: Sequence[str]) -> list[str]:
    widths = network.widths
    names = list(map(shown_name, inputs))
    if len(names) > _INPUTS_SHOWN:
        names[2:-2] = ["..."]
    contents = [", ".join(names)] + [
        ", ".join(f"{amount:,} {part}" for part, amount in Counter(layer).items())
        for layer in by_layer(network.parts, widths)
    ]
    rows = [
        (str(layer), f"{width:,}", f"{allowed:,}", held)
        for layer, (width, allowed, held) in enumerate(
            zip(widths, budget, contents, strict=True), 1
        )
    ]
    lines = ["", *str(TextTable(("layer", "width", "budget", "holds"), rows)).splitlines(), ""]
    if len(network.units) > _UNITS_SHOWN or len(inputs) > _INPUTS_SHOWN:
        return [*lines, "For the weights, use --json or --export FILE.json."]
    return lines + network_lines(network, InputSummary(0, tuple(inputs)))
