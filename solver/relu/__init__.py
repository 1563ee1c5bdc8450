"""One hidden layer of ReLU units: a complete search for one output, and direct constructions."""
