"""Small circuits of threshold gates, with no proof that they are least."""
