"""States by period and segment in an SQLite file, and the answers that they add up to."""
