"""Files become a clean series."""
