"""Time slices, threads, shards, checkpoints and clusters."""
