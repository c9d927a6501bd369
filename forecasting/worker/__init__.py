"""The process that runs the engine's jobs."""
