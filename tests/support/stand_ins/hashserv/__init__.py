"""A stand-in for the client of a hash server, which BitBake imports and these runs do not use."""
