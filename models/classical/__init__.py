"""Paper A's seven classifiers, on its four feature sets."""
