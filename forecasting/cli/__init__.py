"""The lookback command."""
