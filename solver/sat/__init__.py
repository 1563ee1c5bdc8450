"""The complete search for networks: SAT over truth tables, with threshold lemmas."""
