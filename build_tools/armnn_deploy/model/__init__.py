"""Reading, inspecting and rewriting model files. It needs no board and no compiler."""
