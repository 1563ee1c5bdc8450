"""A complete search for one hidden layer on real-valued points, by branching on hyperplanes."""
