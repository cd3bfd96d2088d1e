"""The steps from typed rows to the numbers that models read."""
