"""Our own features of a pair: word overlap, and similarity by an encoder."""
