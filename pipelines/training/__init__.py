"""From a choice of models and a split to saved runs."""
