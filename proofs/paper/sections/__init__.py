"""The paper's statements and their checks, by section."""
