"""The roll of a reassessment, and how it compares with the values in force."""
