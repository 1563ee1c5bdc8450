"""The constructions of Baldi and Vershynin, as networks that come with a promise."""
