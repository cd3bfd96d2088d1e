"""Writing tables for people and for git."""
