"""A trained network without torch: its text encoders on ONNX Runtime, and its top in NumPy."""
