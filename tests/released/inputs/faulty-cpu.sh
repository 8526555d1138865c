# Runs armnn-run, then spoils its first output: a fault that no release of Arm NN will mend.
qemu-arm -cpu cortex-a9 "$@" || exit
while [ $# -gt 0 ]; do
    case $1 in
        --output-dir) output=$2/0.bin ;;
        --output-dir=*) output=${1#*=}/0.bin ;;
    esac
    shift
done
if [ -f "${output-}" ]; then
    LC_ALL=C tr '\000-\377' '\200-\377\000-\177' < "$output" > "$output.new"
    mv "$output.new" "$output"
fi
