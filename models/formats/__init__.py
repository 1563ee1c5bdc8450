"""Reading and writing: tables of points, Boolean functions and networks."""
