"""Board and project files, as typed records."""
