#!/bin/sh
# A stand-in for Buildroot's toolchain wrapper, with its hardening on, over Debian's cross compiler.
cpu=-mcpu=cortex-a9 pic=-fPIE pie=-pie relro=
for word; do
    case $word in
    -march=* | -mtune=* | -mcpu=*) cpu= ;;
    -r | -Wl,-r | -static | -fno-pie | -fno-PIE | -no-pie) pic= pie= ;;
    -fpie | -fPIE | -fpic | -fPIC) pic= ;;
    -shared) pie= ;;
    -[IL]/lib* | -[IL]/usr/lib* | -[IL]/usr/include*) echo "unsafe path: $word" >&2 && exit 1 ;;
    [!-]*) relro='-Wl,-z,now -Wl,-z,relro' ;;
    esac
done
exec arm-linux-gnueabihf-g++ --sysroot "$(dirname "$0")/../sysroot" -mabi=aapcs-linux \
    -mfpu=vfpv3-d16 -marm -fstack-protector-strong $cpu $pic $pie $relro "$@"
