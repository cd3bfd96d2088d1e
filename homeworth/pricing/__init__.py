"""The model file and what it answers: estimates, ranges, reasons and comparables."""
