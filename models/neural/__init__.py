"""The two papers' networks. Only `trainer`, `devices`, `bte`, `lstm` and `layers` import torch."""
