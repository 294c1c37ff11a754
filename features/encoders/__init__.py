"""Pretrained transformers on ONNX Runtime, with no torch."""
