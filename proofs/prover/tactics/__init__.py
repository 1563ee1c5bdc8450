"""The moves that simplify or close a branch of a proof."""
