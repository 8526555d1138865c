"""ONNX's operators, one small function each, in a file for each family."""
