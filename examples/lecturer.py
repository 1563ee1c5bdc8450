"""What is the answer key to an exercise on perceptrons, and is a submitted network right?

The exercise and the submission are made up. Run it with `python examples/lecturer.py`.
"""

from itertools import product

import threshcap

print("1. How many Boolean functions of n inputs does a perceptron compute?")
for n in range(1, 5):
    print(f"  n = {n}: {threshcap.count((n, 1)).count} of {2**2**n}")

print("\n2. Give a perceptron for each function, or show that there is none.")
for expression in ("a -> b", "a & b | b & c | a & c", "a & b | c & d"):
    print(f"\n{expression}\n{threshcap.realize(expression, minimize='weights')}")

print("\n3. Give a 2-2-1 network for a XOR b.")
hidden = [{"weights": [1, 1], "bias": -1}, {"weights": [1, 1], "bias": -2}]
submission = threshcap.Network.load({"layers": [hidden, [{"weights": [1, -1], "bias": 0}]]})
wrong = [(a, b) for a, b in product((0, 1), repeat=2) if submission([a, b]) != (a ^ b,)]
print(f"The submission is wrong at {wrong}." if wrong else "The submission is right.")
print(f"A model answer:\n{threshcap.realize('a ^ b', arch='2-2-1')}")
