"""Each module is the command of the same name."""
