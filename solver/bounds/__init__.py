"""The search for arguments that bound a capacity, and for extremal architectures."""
