"""Baselines, metrics, verdicts and intervals."""
