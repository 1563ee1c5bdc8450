"""The best architecture for a budget, by branch and bound."""
