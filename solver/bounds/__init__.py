"""The search for arguments that bound a capacity. The checker decides what each proves."""
