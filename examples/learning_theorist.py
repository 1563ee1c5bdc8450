"""How many points of a parabola does a network shatter, and which labelling fails first?

Run it with `python examples/learning_theorist.py`.
"""

import threshcap


def parabola(size: int) -> list[tuple[int, int]]:
    return [(t, t * t) for t in range(size)]


print("points  labellings  2-1  2-2-1")
unshattered = []
for size in range(3, 9):
    neuron, network = (threshcap.count(arch, on=parabola(size)).count for arch in ("2-1", "2-2-1"))
    print(f"{size:6}  {2**size:10}  {neuron:3}  {network:5}")
    if network < 2**size:
        unshattered.append(size)

size = min(unshattered)
print(f"\n2-2-1 shatters the first {size - 1} points, so its VC dimension is at least {size - 1}.")
print(f"On {size} points it misses:")
for (table,) in sorted(threshcap.functions("2-2-1", on=parabola(size), missing=True)):
    labels = [table >> row & 1 for row in range(size)]
    least = threshcap.width(parabola(size), labels)
    print(f"  {labels}, which needs {least.upper} hidden units ({least.basis})")
