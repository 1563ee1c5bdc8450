"""Linear separability: whether one unit can give these rows these labels."""
