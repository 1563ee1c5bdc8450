"""At what load does a binary perceptron stop fitting random labels, and how sharply?

Run it with `python examples/physicist.py`. It needs matplotlib, and writes binary_perceptron.png.
"""

from matplotlib.figure import Figure

import threshcap

TRIALS = 100
# The replica method's capacity for infinitely many inputs (Krauth and Mezard, 1989). It is cited.
CAPACITY = 0.833

figure = Figure(figsize=(6.4, 4.2), layout="constrained")
axes = figure.subplots()
curves = {}
for inputs in 5, 10, 20:
    sizes = range(inputs * 2 // 5, inputs * 3 // 2 + 1, max(1, inputs // 10))
    curve = curves[inputs] = threshcap.storage(
        [inputs, 1], points=sizes, weights="sign", bias=False, trials=TRIALS, jobs=1
    )
    print(curve, end="\n\n")
    loads = [row.load for row in curve.rows]
    shares = [row.yes / TRIALS for row in curve.rows]
    (line,) = axes.plot(loads, shares, "o-", markersize=3, label=f"{inputs} inputs")
    lows, highs = [row.low for row in curve.rows], [row.high for row in curve.rows]
    axes.fill_between(loads, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)

axes.axvline(
    CAPACITY, color="grey", linestyle="dashed", label=f"{CAPACITY}, for many inputs (cited)"
)
axes.set(xlabel="load (points per weight)", ylabel="share of labellings that fit")
axes.set_title(f"The binary perceptron: {TRIALS} trials, with 95% intervals")
axes.legend()
figure.savefig("binary_perceptron.png", dpi=150)
