sources:
  "24.11":
    url: https://snapshot.debian.org/file/db47fab9910e31d8b5e741077b8461c46d5141d8
    filename: arm-compute-library_24.11+dfsg.orig.tar.xz
    sha256: cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556
patches:
  "24.11":
    - patch_file: patches/compile-through-units-script.patch
      patch_description: Hand the list of sources to units.py, which compiles them much faster
      patch_type: conan
      pinned_only: true
    - patch_file: patches/read-cpuinfo-without-regex.patch
      patch_description: Matching /proc/cpuinfo with regular expressions was over half of the start-up
      patch_type: conan
      pinned_only: true
