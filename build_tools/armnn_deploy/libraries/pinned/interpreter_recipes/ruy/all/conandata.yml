sources:
  "0.0.20230215":
    url: https://snapshot.debian.org/file/32b342e8c5ce90fa9fef49848fc3d7f6e3ed1606
    filename: ruy_0.0.0~git20230215.21a85fe.orig.tar.xz
    sha256: 717877afeb179f922724bafb2d26336723589a197825380900d4d706cba9f23c
