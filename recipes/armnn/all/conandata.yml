sources:
  "23.08":
    url: https://snapshot.debian.org/file/39648b89979253c9713fe7f2d7f107eaec141ddc
    filename: armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
debian:
  package: armnn
  suites: [trixie]
patches:
  "23.08":
    - patch_file: patches/need-no-c-compiler.patch
      patch_description: There is no C source, and a board names only its C++ compiler
      patch_type: conan
    - patch_file: patches/guard-broadcast-header.patch
      patch_description: A header without a guard cannot be used twice in one translation unit
      patch_type: conan
    - patch_file: patches/silence-logging-before-other-constructors.patch
      patch_description: Set the default logging before an application's constructors, as a shared library does
      patch_type: bugfix
    - patch_file: patches/neon-overrides.patch
      patch_description: Let a program that links tuned kernels use them in CpuAcc
      patch_type: conan
