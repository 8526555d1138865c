sources:
  "1.0":
    url: https://snapshot.debian.org/file/e6ac75432d6d70ddffe85454befdc524dd74bdc3
    filename: oourafft_1.0.orig.tar.gz
    sha256: 5f4dabc2ae21e1f537425d58a49cdca1c49ea11db0d6271e2a4b27e9697548eb
