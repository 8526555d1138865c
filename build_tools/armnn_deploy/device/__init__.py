"""Running a program that was built for a board: under QEMU, or over SSH."""
