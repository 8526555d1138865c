"""The further Conan packages that a project `requires`."""
