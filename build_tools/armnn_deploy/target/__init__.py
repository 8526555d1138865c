"""Boards, toolchains and the project file."""
