"""From a table of cells to typed sales: which rows count, how they are split, and what leaks."""
