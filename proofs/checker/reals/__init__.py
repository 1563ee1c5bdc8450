"""Real numbers for the checker: reading expressions, and the rules of proof about them."""
