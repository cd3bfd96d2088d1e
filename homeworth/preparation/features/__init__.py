"""Feature steps. Each is one module here, and one line in `pipeline.STEPS`."""
