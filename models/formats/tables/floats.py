"""The note of a reading of floats that no reader gives any more."""

BINARY_FLOATS_NOTE = "floats are read as their exact binary values"
