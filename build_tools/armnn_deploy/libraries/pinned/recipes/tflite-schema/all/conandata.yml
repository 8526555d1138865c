sources:
  "2.14.1":
    url: https://snapshot.debian.org/file/94bfee3774ef7729528c554e484870df42508e32
    filename: tensorflow_2.14.1+dfsg.orig.tar.xz
    sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
