"""The bare statistics inside wrappers: a tree of parts, and the route of rows into it."""
