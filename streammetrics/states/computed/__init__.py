"""Statistics that Python computes a batch at a time: those of text, and users' own."""
