"""Pictures. Only `--plot` imports them, since matplotlib is an extra."""
