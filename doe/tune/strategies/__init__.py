"""The ways to choose the next setting."""
