"""Source archives, Conan, the cache and its lock."""
