"""From a file to a typed table, and the schema that records what each column is."""
