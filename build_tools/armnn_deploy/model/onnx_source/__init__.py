"""The ONNX file behind a converted model: reading it, and running it as the reference."""
