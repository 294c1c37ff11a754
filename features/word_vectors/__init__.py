"""Word vectors: word2vec, GloVe and their kin."""
