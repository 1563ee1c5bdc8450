"""Reading and writing networks in files."""
