"""Our own models: `xgb_lexical`, `fusion` and `ensemble`."""
