"""Pairs of questions to numbers, as scikit-learn transformers."""

import lazy_loader

from askonce.redirects import redirect

if __name__ == "features":  # In a checkout, Python finds this folder under its old name too.
    redirect(__name__)
else:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
