"""From ONNX to TFLite. `converting.convert` is the way in."""
