"""How few threshold gates make a full adder, a display decoder and a 32-bit comparator?

Run it with `python examples/logic_designer.py`.
"""

from pathlib import Path

import threshcap

HERE = Path(__file__).parent


def full_adder(a: int, b: int, c: int) -> tuple[int, int]:
    return a ^ b ^ c, int(a + b + c >= 2)


print("A full adder")
for fan_in in (4, 3, 2):
    adder = threshcap.synthesize(full_adder, fan_in=fan_in)
    print(f"  fan-in {fan_in}: {adder.upper} gates ({adder.basis})")

print("A seven-segment decoder, on b8 b4 b2 b1")
decoder = threshcap.realize(HERE / "segments.pla", minimize="weights")
for segment, gate in zip(decoder.input.outputs, decoder.neurons, strict=True):
    if gate:
        print(f"  {segment}: one gate, with weights {gate.weights} and threshold {-gate.bias}")
    else:
        circuit = threshcap.synthesize(HERE / "segments.pla", output=segment)
        print(f"  {segment}: {circuit.upper} gates")

# The netlist has 2^64 rows, which are never listed.
print("A 32-bit comparator")
comparator = threshcap.realize(HERE / "comparator.bench")
for name, gate in zip(comparator.input.outputs, comparator.neurons, strict=True):
    if gate:
        print(f"  {name}: one gate, with weights up to {max(gate.weights):,}")
    else:
        print(f"  {name}: more than one gate ({comparator.basis})")
