"""The Arm NN to build against: its sources, Conan, the cache and the lock file."""
