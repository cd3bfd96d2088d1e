"""Which rows are sales, which role each has, and the passes built from them."""
