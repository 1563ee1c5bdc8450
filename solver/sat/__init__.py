"""The complete search for networks: SAT over truth tables, with lazy clause generation."""
