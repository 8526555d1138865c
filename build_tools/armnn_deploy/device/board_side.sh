# What runs on a board, with no more than BusyBox. ssh.py calls: sh -c THIS sh STEP FOLDER ...
# dropbear takes 9,000 bytes for all of that, so whatever can grow comes in a tar stream instead.

set -e
umask 077

# What a login script prints comes before this line.
reply() { echo "armnn-deploy replies"; }

give_up() {
    echo "$1" >&2
    exit 1
}

enter() {
    top=${1:-${TMPDIR:-/tmp}/armnn-deploy-$(id -u)}
    mkdir -p -- "$top"
    # Anybody can make a folder of that name in /tmp.
    [ -n "$1" ] || [ -O "$top" ] || give_up "$top belongs to another user"
    cd -- "$top"
}

# FOLDER SHA256: whether the sorted checksums of its files have this checksum.
# sha256sum never sees a name, since BusyBox and GNU print odd ones differently.
matches() {
    found=$(find "./$1" -type f -exec sh -c 'sha256sum < "$1"' sh {} \; | LC_ALL=C sort | sha256sum)
    [ "$found" = "$2  -" ]
}

# SHA256: unpacks standard input into a new folder, $new, which goes if we fail.
receive() {
    new=$(mktemp -d part.XXXXXX)
    trap 'rm -rf "$new"' EXIT
    trap 'exit 1' HUP PIPE TERM
    tar -xf - -C "$new"
    matches "$new" "$1" || give_up "the copy does not have the checksum of the original"
}

has_tools() {
    lacking=
    for tool in cat find mktemp mv rm sha256sum sort tar; do
        command -v $tool >/dev/null || lacking="$lacking $tool"
    done
    [ -z "$lacking" ] || give_up "it lacks:$lacking"
    [ -w . ] || give_up "$PWD cannot be written"
    reply
}

has_program() {
    if matches "$@" 2>/dev/null; then reply; echo yes; else reply; fi
}

# Earlier versions go, since /tmp is often memory.
put_program() {
    version=$1
    receive "$2"
    rm -rf "./${version%-*}"-????????????
    mv "$new" "./$version"
    reply
}

put_files() {
    receive "$1"
    mv "$new" "run.${new#part.}"
    reply
    echo "run.${new#part.}"
}

# RUN: its file `command` exports the variables, and sets "$@".
# The status goes into a file: ssh's own could not tell a program's 255 from a lost connection.
execute() {
    run=$PWD/$1
    . "$run/command"
    cd "$run/files"
    umask 022
    status=0
    sh -c 'echo $$ > "$1/pid" && [ -d "$1" ] && shift && exec "$@"' sh "$run" "$@" || status=$?
    echo $status > "$run/status"
}

# Sends the status and what the program wrote. All that was copied here is as old as `sent`.
collect() {
    run=$1
    trap 'rm -rf "$run"' EXIT
    find "$run/files" -type f ! -newer "$run/sent" -exec rm {} \;
    reply
    tar -cf - -C "$run" status files
}

# `execute` may be at any point. Once its folder is renamed it starts and writes nothing more.
abandon() {
    mv "$1" "$1.gone"
    [ -e "$1.gone/status" ] || kill -KILL "$(cat "$1.gone/pid")" || true
    rm -rf "$1.gone"
    reply
}

step=$1
enter "$2"
shift 2
"$step" "$@"
