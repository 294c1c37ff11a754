"""Build, rewrite and run ONNX networks. No pickle names anything here."""
