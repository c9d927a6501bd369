"""Navigation, shared widgets and figures."""
