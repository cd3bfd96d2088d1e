"""Statistics of estimates against prices, and the leak scan."""
