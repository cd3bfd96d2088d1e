"""Comparing the runs of a project."""
