"""Errors, findings, files, progress and subprocesses."""
