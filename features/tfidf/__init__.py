"""TF-IDF features of a pair: the paper's layout, and ours."""
