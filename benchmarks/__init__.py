"""Measurements of error, time and memory."""
