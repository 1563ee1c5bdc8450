"""Pictures. They are imported only when one is drawn, since matplotlib is an extra."""
