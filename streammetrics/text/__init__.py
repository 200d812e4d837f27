"""Tokenizers, and the counting of what two token sequences have in common."""
