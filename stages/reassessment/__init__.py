"""The stages that only a reassessment has."""
