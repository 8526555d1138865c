"""`audit`, `size`, `why` and `fix-link`, for any binary. They need no Conan and no LiteRT."""
