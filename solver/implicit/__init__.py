"""Functions that are too large to list: fit some rows, find a row that is wrong, and repeat."""
