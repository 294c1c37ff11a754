"""The rows that a trained model must beat to be worth its training."""
