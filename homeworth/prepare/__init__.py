"""The steps from a typed table to the numbers that models read."""
