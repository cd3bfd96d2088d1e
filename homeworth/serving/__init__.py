"""The model over HTTP, for programs and for people."""
