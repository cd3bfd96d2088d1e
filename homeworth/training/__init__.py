"""Cross-validating each model, choosing the winner, and refitting it."""
