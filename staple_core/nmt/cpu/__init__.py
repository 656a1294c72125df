"""Kernels for processors: ONNX Runtime's matrix products, and compiled loops between them."""
