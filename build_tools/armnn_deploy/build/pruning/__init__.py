"""Linking only what the models need: `docs/pruning.md` has the method."""
