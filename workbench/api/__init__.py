"""The public functions: ask the solver, have the evidence checked, return a result."""
