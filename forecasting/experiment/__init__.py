"""The frozen, validated description of a run."""
