"""Rows, their assignment to the test set and to folds, and the folds themselves."""
