"""Point sets, architectures, networks, evidence and file formats, as plain data."""
