"""Pairs of questions to the probability that they ask the same, as scikit-learn classifiers."""

import lazy_loader

from askonce.redirects import redirect

if __name__ == "models":  # In a checkout, Python finds this folder under its old name too.
    redirect(__name__)
else:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
