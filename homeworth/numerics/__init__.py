"""Arithmetic on arrays: regression, scaling, metrics and ratio statistics."""
