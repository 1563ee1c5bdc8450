"""Minimising a quantity by deciding realizability repeatedly."""
