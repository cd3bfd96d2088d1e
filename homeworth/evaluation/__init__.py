"""Scoring a study, comparing runs, and ratio studies."""
