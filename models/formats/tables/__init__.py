"""Reading tables of points."""
