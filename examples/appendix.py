"""The two examples in the appendix of Baldi and Vershynin, with proved intervals.

Run it with `python examples/appendix.py`.
"""

import threshcap

print("Autoencoders n-m-n, with n = 1,024: compressive, square and expansive\n")
n = 1024
autoencoders = threshcap.compare(*[(n, m, n) for m in (32, 256, 1024, 32768)])
print(autoencoders, end="\n\n")
for row in autoencoders.rows:
    m = row.bounds.architecture[1]
    name, value = ("m n (n + m)", m * n * (n + m)) if m < n else ("2 m n^2", 2 * m * n**2)
    print(f"m = {m:,}: the formula is {row.bounds.estimate:,}, and {name} is {value:,}")

print("\nShallow n-m-1 against deep n-p-...-p-1, at nearly equal numbers of weights\n")
for p, repeats in ((128, 16), (2048, 3)):
    deep = threshcap.bounds((n, *[p] * (repeats + 1), 1))
    m = deep.connections // (n + 1)
    print(threshcap.compare((n, m, 1), deep.architecture))
    print(f"shallow: m n^2 = {m * n**2:,}")
    print(f"deep: p n^2 + L p^2 min(n, p) = {p * n**2 + repeats * p**2 * min(n, p):,}\n")
