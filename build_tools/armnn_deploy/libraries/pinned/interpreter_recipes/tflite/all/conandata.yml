sources:
  "2.14.1":
    url: https://snapshot.debian.org/file/94bfee3774ef7729528c554e484870df42508e32
    filename: tensorflow_2.14.1+dfsg.orig.tar.xz
    sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
patches:
  "2.14.1":
    - patch_file: patches/use-only-ruy.patch
      patch_description: Without XNNPACK nothing uses pthreadpool, and custom operators must get ruy too
      patch_type: portability
    - patch_file: patches/load-no-flex-delegate.patch
      patch_description: A static program cannot load TensorFlow's Python module
      patch_type: portability
    - patch_file: patches/log-only-warnings.patch
      patch_description: A program's standard error is its own
      patch_type: conan
    - patch_file: patches/call-the-real-abs.patch
      patch_description: Only libstdc++ resolves std::abs<T> here, and to the one for complex numbers
      patch_type: portability
