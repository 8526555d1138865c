# What runs on a board, with no more than BusyBox. ssh.py calls: sh -c THIS sh STEP FOLDER ...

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

# FOLDER SHA256 FILE...: whether these files in a row have this checksum.
matches() (
    cd "./$1" || exit
    wanted=$2
    shift 2
    [ "$(cat /dev/null "$@" | sha256sum)" = "$wanted  -" ]
)

# SHA256 FILE...: unpacks standard input into a new folder, $new, which goes if we fail.
receive() {
    new=$(mktemp -d part.XXXXXX)
    trap 'rm -rf "$new"' EXIT
    trap 'exit 1' HUP PIPE TERM
    tar -xf - -C "$new"
    matches "$new" "$@" || give_up "the copy does not have the checksum of the original"
}

has_program() {
    if matches "$@" 2>/dev/null; then reply; echo yes; else reply; fi
}

# Earlier versions go, since /tmp is often memory.
put_program() {
    version=$1
    shift
    receive "$@"
    rm -rf "./${version%-*}"-????????????
    mv "$new" "./$version"
    reply
}

put_files() {
    receive "$@"
    mv "$new" "run.${new#part.}"
    reply
    echo "$PWD/run.${new#part.}"
}

# RUN NAME=VALUE... -- COMMAND...
# The status goes into a file: ssh's own could not tell a program's 255 from a lost connection.
execute() {
    run=$1
    cd "$run/files"
    shift
    until [ "$1" = -- ]; do export "$1" && shift; done
    shift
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
