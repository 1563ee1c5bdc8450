"""Reading claims as people write them, into the exact texts that the checker takes."""
