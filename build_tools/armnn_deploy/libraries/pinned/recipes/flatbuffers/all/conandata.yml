sources:
  "23.5.26":
    url: https://snapshot.debian.org/file/65378ac5bb48d1ec4c2ea0c3656e94c9d170709a
    filename: flatbuffers_23.5.26+dfsg.orig.tar.xz
    sha256: 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
patches:
  "23.5.26":
    - patch_file: patches/use-strtoll-l-only-with-glibc.patch
      patch_description: musl has no strtoll_l
      patch_type: portability
