sources:
  "3.4.0":
    url: https://snapshot.debian.org/file/3e8a1aa6ac5c7fafce69688242590fd365c1d3c5
    filename: eigen3_3.4.0.orig.tar.bz2
    sha256: b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
