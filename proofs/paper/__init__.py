"""The statements of Baldi and Vershynin, each with the checks that settle it."""
