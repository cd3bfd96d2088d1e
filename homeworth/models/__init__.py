"""The model kinds, their training over the folds, and the blend."""
