"""Which sales count, which columns give the price away, and the account of both."""
