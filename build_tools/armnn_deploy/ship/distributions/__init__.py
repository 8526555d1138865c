"""A Buildroot package and a Yocto recipe that build the application."""
