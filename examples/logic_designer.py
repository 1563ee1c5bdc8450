"""Which segments of a seven-segment decoder are one threshold gate, and what do the others cost?

Run it with `python examples/logic_designer.py`.
"""

from pathlib import Path

import threshcap

decoder = Path(__file__).with_name("segments.pla")
single = threshcap.realize(decoder)
print("inputs:", *single.input.inputs)

for output, segment in enumerate(single.input.outputs):
    if single.outputs[output] == "yes":
        (gate,) = threshcap.realize(decoder, output=output, minimize="weights").network.units
        print(f"{segment}: one gate, with least weights {gate.weights} and threshold {-gate.bias}")
        continue
    two_levels = threshcap.width(decoder, output=output)
    # With skip connections, the output gate also reads the inputs.
    cascade = threshcap.realize(decoder, output=output, arch="4-1-1", skip=True)
    gates = two_levels.upper + 1
    print(f"{segment}: {gates} gates in two levels; a cascade of 2 gates: {cascade.verdict}")
