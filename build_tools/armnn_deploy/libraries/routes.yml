# Where the pinned archives can be had, besides the machine's mirrors and the `url` in their recipes.
# It is apart from the recipes, so that a new route rebuilds nothing and changes no lock file.

# Services that keep Debian's source archives after their suite has dropped them.
keepers:
  - https://launchpad.net/debian/+archive/primary/+files/{filename}
  - https://archive.debian.org/debian/pool/main/{pool_path}

# By SHA-256. `upstream` is for the makers' own file, where it has the very same bytes.
archives:
  cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556:  # arm-compute-library
    size: 2586264
  d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e:  # armnn
    size: 27253600
  b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626:  # eigen3
    size: 2143091
    upstream:
      - https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.bz2
  e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496:  # farmhash
    size: 297756
  0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b:  # flatbuffers
    size: 1372852
  b43ad962deaa41ba6727888a48ecf4dad181a70fcdd82505d9dbdcc8388a98e7:  # gemmlowp
    size: 544168
  5f4dabc2ae21e1f537425d58a49cdca1c49ea11db0d6271e2a4b27e9697548eb:  # oourafft
    size: 110531
    upstream:
      - https://github.com/petewarden/OouraFFT/archive/v1.0.tar.gz
      - https://storage.googleapis.com/mirror.tensorflow.org/github.com/petewarden/OouraFFT/archive/v1.0.tar.gz
  717877afeb179f922724bafb2d26336723589a197825380900d4d706cba9f23c:  # ruy
    size: 182520
  9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93:  # tensorflow
    size: 55936404
