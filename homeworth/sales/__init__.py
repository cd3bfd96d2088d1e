"""The sales: their files, schema and rows, a home's identity, and the folds."""
