"""Making and upgrading a user's project."""
