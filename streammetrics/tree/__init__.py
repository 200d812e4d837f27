"""The tree of parts behind all wrappers, and the bases of the wrappers."""
