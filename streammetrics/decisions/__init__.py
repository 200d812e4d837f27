"""Questions about accumulators that have their rows: what changed, and what to expect."""
