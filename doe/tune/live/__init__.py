"""A search on a real program, here or on a cluster."""
