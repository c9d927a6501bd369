"""Splits, origins, padding, features, and all that is fitted on training rows."""
