"""Registrars, the link plan and SCons; the full runner and its one client."""
