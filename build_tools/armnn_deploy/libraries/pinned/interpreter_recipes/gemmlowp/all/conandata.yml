sources:
  "0.0.20211220":
    url: https://snapshot.debian.org/file/f7b4ad36b046a404ce7f7b0df1b674d747e73430
    filename: gemmlowp_0.0~git20211220.e844ffd.orig.tar.xz
    sha256: b43ad962deaa41ba6727888a48ecf4dad181a70fcdd82505d9dbdcc8388a98e7
