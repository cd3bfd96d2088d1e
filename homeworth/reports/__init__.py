"""The pages, the pictures and the files of figures."""
