"""The models that ship in the package, and need no training."""
