"""The networkx layer: architectures as graphs, and the builder of gadgets."""
