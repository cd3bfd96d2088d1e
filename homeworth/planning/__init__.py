"""The decisions that `homeworth init` and `homeworth.fit` make about a table."""
