"""Stored runs and the queue that trains them."""
