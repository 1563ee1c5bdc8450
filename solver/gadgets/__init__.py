"""Fitting the functions that a gadget is built from, and checking its promise."""
