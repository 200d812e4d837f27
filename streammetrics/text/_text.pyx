"""Tokens of texts, and their overlaps."""

include "scanner.pxi"
include "corpus.pxi"
include "matcher.pxi"
include "ngrams.pxi"
include "skip_bigrams.pxi"
include "subsequences.pxi"
