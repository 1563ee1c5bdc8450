"""The trusted code for certificates of the kinds `count`, `census` and `regions`."""
