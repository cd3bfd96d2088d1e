"""Statistics of estimates against prices. Each takes arrays and returns numbers."""
