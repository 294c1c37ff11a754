"""Find the duplicates in a collection of questions, and check new questions against it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
