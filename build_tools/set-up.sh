# What ./build and ./test need before any Python can run. They set $root and source this file.

venv=$root/.venv
# Those for which every dependency has a wheel, the newest first. `requires-python` says the same.
python_versions='3.14 3.13 3.12 3.11'
python_range="${python_versions##* } to ${python_versions%% *}"
[ "$(id -u)" = 0 ] && apt=apt-get || apt='sudo apt-get'

give_up() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 2
}

is_installed() {
    dpkg-query --show --showformat='${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

# Whether apt's lists have a real package of this name.
is_offered() {
    apt-cache show "$1" 2>/dev/null | grep -qxF "Package: $1"
}

update_package_lists() {
    [ -z "${lists_updated-}" ] || return 0
    lists_updated=yes
    echo "Looking for $1: $apt update" >&2
    # One unreachable repository fails the update, and need not stop the installation.
    $apt update >&2 || true
}

install_packages() {
    update_package_lists "$*"
    install="$apt install -y --no-install-recommends $*"
    echo "Installing $*: $install" >&2
    $install >&2 || give_up "cannot install $*" "On Debian or Ubuntu, run: $apt update && $install"
}

# Installs those that are missing, and names those that this system's release does not have.
# NAME:if-offered is one that other releases have as part of another package.
install_available_packages() {
    # Without any lists, apt seems to offer nothing.
    if command -v apt-get >/dev/null && [ -z "$(apt-get indextargets)" ]; then
        for package; do is_installed "${package%:*}" || update_package_lists "${package%:*}"; done
    fi
    offered= absent=
    for package; do
        name=${package%:if-offered}
        is_installed "$name" && continue
        if is_offered "$name"; then
            offered="$offered $name"
        elif [ "$name" = "$package" ]; then
            absent="$absent $name"
        fi
    done
    [ -z "$offered" ] || install_packages $offered
    [ -z "$absent" ] || echo "warning: apt does not offer$absent, which some tests need" >&2
}

# Prints the file behind the Python $1, if that runs and is one of $python_versions.
fitting_python() {
    "$1" -I -c '
import os, sys, sysconfig
# The wheels are for CPython with its global lock.
fits = sys.implementation.name == "cpython" and "t" not in sys.abiflags
fits &= sysconfig.get_python_version() in sys.argv[1:]
# After an upgrade of the system, a virtual environment has its packages under the old version.
fits &= sys.prefix == sys.base_prefix or os.path.isdir(sysconfig.get_path("purelib"))
print(os.path.realpath(sys._base_executable)) if fits else sys.exit(1)
' $python_versions 2>/dev/null
}

# Sets $python: the one that PYTHON names, else an installed one that fits, else one from apt.
choose_python() {
    if [ -n "${PYTHON-}" ]; then
        python=$(fitting_python "$PYTHON") && return
        found=$("$PYTHON" --version 2>&1) || found='which does not run'
        give_up "PYTHON names $PYTHON, $found, but the dependencies need CPython $python_range" \
            "Name another, or unset PYTHON to have one found or installed."
    fi
    for name in "$venv/bin/python" python3 $(printf 'python%s ' $python_versions); do
        python=$(fitting_python "$name") && return
    done
    if command -v apt-get >/dev/null; then
        update_package_lists "Python $python_range"
        for version in $python_versions; do
            is_offered "python$version-venv" || continue
            install_packages "python$version-venv"
            python=$(fitting_python "python$version") && return
        done
    fi
    found=$(python3 --version 2>/dev/null) || found=missing
    give_up "python3 is $found, but the dependencies need CPython $python_range" \
        "Install one with apt (Ubuntu 22.04 has python3.11-venv in universe), uv, pyenv or conda, and name it: PYTHON=/path/to/python $0"
}

# Makes .venv hold the requirement $1, which names this checkout.
set_up_python() (
    # Two at once take turns, where the file system has locks.
    exec 9<"$root/pyproject.toml"
    flock 9 || true

    choose_python
    [ "$(fitting_python "$venv/bin/python")" = "$python" ] && clear= || clear=--clear
    # A virtual environment breaks when it is moved, so the stamp has the path too.
    wanted=$(echo "$root" | cat - "$root/pyproject.toml" | cksum)
    stamp=$venv/installed$1
    [ -n "$clear" ] || [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0

    "$python" -I -c 'import ensurepip' 2>/dev/null || install_packages "${python##*/}-venv"
    [ -z "$clear" ] || [ ! -e "$venv/pyvenv.cfg" ] || echo "Replacing $venv, which another Python made" >&2
    echo "Installing the Python packages into $venv, for $("$python" --version)" >&2
    # --clear would empty the folder that a link points to, which is not ours.
    [ ! -L "$venv" ] || rm "$venv"
    cd "$root"
    "$python" -m venv $clear "$venv" && "$venv/bin/python" -m pip install --quiet --editable "$1" >&2 ||
        give_up "cannot set up $venv" "pip says why above. Check the network and the free space, and try again."
    echo "$wanted" >"$stamp"
)
