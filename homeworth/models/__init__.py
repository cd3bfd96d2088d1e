"""The model kinds, their settings, and their blend."""
