# What ./build and ./test need before any Python can run. They set $root and source this file.

venv=$root/.venv

give_up() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 2
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    missing=
    for package; do
        dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    [ "$(id -u)" = 0 ] && apt=apt-get || apt='sudo apt-get'
    install="$apt install -y --no-install-recommends$missing"
    echo "Installing$missing: $apt update && $install" >&2
    # One unreachable repository fails the update, and need not stop the installation.
    $apt update >&2 || true
    $install >&2 || give_up "cannot install$missing" "On Debian or Ubuntu, run: $apt update && $install"
}

# Makes .venv hold the requirement $1, which names this checkout.
set_up_python() {
    # A virtual environment breaks when it is moved, so the stamp has the path too.
    wanted=$(echo "$root" | cat - "$root/pyproject.toml" | cksum)
    stamp=$venv/installed$1
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0

    python=${PYTHON:-python3}
    "$python" -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        give_up "$("$python" --version) is too old" "Install Python 3.11 or later, and name it: PYTHON=python3.11 $0"
    echo "Installing the Python packages into $venv" >&2
    (
        flock 9
        cd "$root"
        "$python" -m venv "$venv" && "$venv/bin/python" -m pip install --quiet --editable "$1" >&2
    ) 9<"$root/pyproject.toml" ||
        give_up "cannot set up $venv" "pip says why above. Check the network and the free space, and try again."
    echo "$wanted" >"$stamp"
}
