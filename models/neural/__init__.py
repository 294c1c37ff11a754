"""The two papers' networks. Only `trainer`, `devices` and `networks` import torch."""
