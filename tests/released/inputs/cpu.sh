exec qemu-arm -cpu cortex-a9 "$@"
