"""Fast, untrusted search. Its answers count once the checker accepts their evidence."""
