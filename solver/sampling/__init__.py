"""Statistical estimates in which every single trial is decided exactly."""
