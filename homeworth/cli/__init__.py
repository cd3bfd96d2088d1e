"""The homeworth command."""
