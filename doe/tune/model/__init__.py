"""Gaussian processes over settings, and what is estimated with them."""
