"""Reading and writing files and cells."""
