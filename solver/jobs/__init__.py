"""Running long counts: shards, threads, clusters, checkpoints and estimates."""
