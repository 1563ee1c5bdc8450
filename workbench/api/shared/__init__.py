"""What several public functions share."""
