"""The accumulator protocol and the state format."""
