"""Lookback: explore a time series and forecast it with recurrent networks."""
