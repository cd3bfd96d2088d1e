"""Scoring a study on its test sales, overall and by group."""
