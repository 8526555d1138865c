"""Registrars, pruning and the link plan."""
