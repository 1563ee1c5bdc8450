"""Whether one unit can give these rows these labels."""
