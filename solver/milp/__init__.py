"""The integer programs of a network, solved by OR-Tools."""
