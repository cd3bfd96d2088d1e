"""Opening older model files. Each module brings one format to the next."""
