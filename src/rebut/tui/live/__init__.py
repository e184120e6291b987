"""A run as it happens, drawn from the event stream alone."""
