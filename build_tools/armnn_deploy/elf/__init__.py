"""Facts about ELF files, archives and link maps."""
