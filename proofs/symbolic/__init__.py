"""Real algebra and calculus, by sympy."""
