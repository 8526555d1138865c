# Takes OpenSSH's command line, connects to nothing, and runs the command here.
while getopts 46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:p:Q:R:S:W:w: _; do :; done
shift "$OPTIND"
exec sh -c "$*"
