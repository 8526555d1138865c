sources:
  "0.0.20190513":
    url: https://snapshot.debian.org/file/3c327cbd861b13718c77df5d1950482d09018479
    filename: farmhash_0~git20190513.0d859a8.orig.tar.xz
    sha256: e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496
