"""Errors, findings, files, subprocesses, the store of results, and report formats."""
