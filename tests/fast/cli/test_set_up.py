"""How ./build and ./test come by a Python and packages, on hosts that the tests make of a PATH."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from support.tool import ROOT

SET_UP = ROOT / "build_tools/set-up.sh"
PYTHON = Path(sys._base_executable).resolve()
VERSION = sysconfig.get_python_version()

# `offered` and `installed` hold a file for each package. That of an offered one installs it.
APT = {
    "apt-get": """
        case $1 in
        indextargets) cat "$HOME/lists" ;;
        update) echo update >>"$HOME/log"; echo fetched >"$HOME/lists" ;;
        install) shift 3; echo "install $*" >>"$HOME/log"
            for it; do . "$HOME/offered/$it"; : >"$HOME/installed/$it"; done ;;
        esac""",
    "apt-cache": '[ -s "$HOME/lists" ] && [ -e "$HOME/offered/$2" ] && echo "Package: $2"',
    "dpkg-query": '[ -e "$HOME/installed/$3" ] && echo install ok installed',
    "sudo": 'exec "$@"',
}


class Host:
    def __init__(self, home):
        self.home, self.bin, self.venv = home, home / "bin", home / "my clone/.venv"
        for folder in (self.bin, self.venv.parent, home / "offered", home / "installed"):
            folder.mkdir()
        for name in ("log", "lists", "my clone/pyproject.toml"):
            (home / name).touch()
        for tool in ("cat", "cksum", "flock", "grep", "id", "rm"):
            (self.bin / tool).symlink_to(shutil.which(tool))

    def add(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def add_python(self, name, version, flags=""):
        """The real interpreter, which claims another version."""
        claim = f"import sys, sysconfig; sys.abiflags = {flags!r}; "
        claim += f"sysconfig.get_python_version = lambda: {version!r}"
        tell = f'[ "$1" != --version ] || {{ echo Python {version}.1; exit; }}'
        self.add(name, f'{tell}\ncode=$3; shift 3; exec "{PYTHON}" -c "{claim}$code" "$@"')

    def add_apt(self, offered):
        for name, script in APT.items():
            self.add(name, script)
        for package, script in offered.items():
            (self.home / "offered" / package).write_text(script)

    def run(self, script, **variables):
        prelude = (
            f"set -eu; root={shlex.quote(str(self.venv.parent))}; . {shlex.quote(str(SET_UP))}"
        )
        env = {"PATH": self.bin, "HOME": self.home, **variables}
        command = ["/bin/sh", "-c", f"{prelude}; {script}", "./build"]
        return subprocess.run(command, env=env, capture_output=True, text=True, cwd=self.home)

    def choose(self, **variables):
        return self.run('choose_python; printf %s "$python"', **variables)

    @property
    def apt_calls(self):
        return (self.home / "log").read_text().splitlines()


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


def test_the_script_pip_and_the_manual_name_the_same_pythons(host):
    listed = host.run("echo $python_versions").stdout.split()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = SpecifierSet(project["requires-python"])
    assert listed == [f"3.{minor}" for minor in range(99, 0, -1) if f"3.{minor}" in allowed]
    manual = (ROOT / "docs/build.md").read_text()
    assert re.search(rf"Python\s{listed[-1]}\sto\s{listed[0]}", manual)


UNFIT = [("3.10", ""), ("3.1", ""), ("3.99", ""), (VERSION, "t")]


@pytest.mark.parametrize(("version", "flags"), UNFIT)
def test_an_installed_python_stands_in_for_an_unfit_python3(host, version, flags):
    host.add_apt({})
    host.add_python("python3", version, flags)
    refused = host.choose()
    assert refused.returncode == 2
    assert f"error: python3 is Python {version}.1" in refused.stderr
    assert "PYTHON=/path/to/python ./build" in refused.stderr

    (host.bin / f"python{VERSION}").symlink_to(PYTHON)
    assert host.choose().stdout == str(PYTHON)
    assert host.apt_calls == ["update"]


def test_apt_installs_a_python_where_none_fits(host):
    package = f"python{VERSION}-venv"
    link = shlex.join([shutil.which("ln"), "-s", str(PYTHON), str(host.bin / f"python{VERSION}")])
    host.add_apt({"python3.10-venv": "", package: link, "python3.99-venv": ""})
    host.add_python("python3", "3.10")
    assert host.choose().stdout == str(PYTHON)
    assert host.apt_calls == ["update", f"install {package}"]


def test_a_host_without_python_and_apt_is_told_what_to_get(host):
    refused = host.choose()
    assert (refused.returncode, refused.stderr.split(",")[0]) == (2, "error: python3 is missing")


@pytest.mark.parametrize(("name", "said"), [("new", "Python 3.99.1"), ("gone", "does not run")])
def test_a_named_python_is_never_passed_over(host, name, said):
    (host.bin / "python3").symlink_to(PYTHON)
    host.add_python("new", "3.99")
    refused = host.choose(PYTHON=name)
    assert refused.returncode == 2
    assert said in refused.stderr


def test_packages_that_the_release_lacks_do_not_stop_the_others(host):
    host.add_apt({"gdb": "", "make": "", "gold": ""})
    (host.home / "installed/make").touch()
    for _ in range(2):
        done = host.run(
            "install_available_packages chromium gdb make gold:if-offered old:if-offered"
        )
        assert done.returncode == 0
        assert "apt does not offer chromium," in done.stderr
    assert host.apt_calls == ["update", "install gdb gold"]


def packages_of(environment):
    return environment / f"lib/python{VERSION}/site-packages"


@pytest.fixture
def set_up(host):
    """With real environments, but a pip that only notes its calls, and fails on request."""
    stand_in = host.home / "python"
    (stand_in / "pip").mkdir(parents=True)
    (stand_in / "pip/__main__.py").write_text(
        "import os; print('pip ran'); raise SystemExit(os.environ.get('PIP_FAILS'))"
    )
    # Installing the real pip takes seconds.
    (stand_in / "sitecustomize.py").write_text(
        "import sys; sys.orig_argv[1:3] == ['-m', 'venv'] and sys.argv.append('--without-pip')"
    )
    (host.bin / "python3").symlink_to(PYTHON)

    def set_up(**variables):
        return host.run("set_up_python .", PYTHONPATH=stand_in, **variables)

    return set_up


def test_a_failed_installation_is_tried_again_and_a_finished_one_is_not(host, set_up):
    assert set_up(PIP_FAILS="no network").returncode == 2
    (packages_of(host.venv) / "own.py").touch()
    assert "pip ran" in set_up().stderr
    assert (packages_of(host.venv) / "own.py").exists()
    again = set_up(PYTHON=PYTHON)
    assert (again.returncode, again.stderr) == (0, "")


@pytest.mark.parametrize("fate", ["removed", "upgraded"])
def test_the_environment_of_a_python_that_is_gone_is_replaced(host, set_up, fate):
    assert set_up().returncode == 0
    if fate == "upgraded":
        packages_of(host.venv).parent.rename(host.venv / "lib/python3.9")
    else:
        for link in host.venv.glob("bin/python*"):
            link.unlink()
            link.symlink_to(host.home / "gone")
    done = set_up()
    assert done.returncode == 0
    assert "Replacing" in done.stderr and "pip ran" in done.stderr
    assert (host.venv / "bin/python").resolve() == PYTHON
    assert not (host.venv / "lib/python3.9").exists()


def test_replacing_a_linked_environment_leaves_its_folder_alone(host, set_up):
    elsewhere = host.home / "elsewhere"
    venv.create(elsewhere, symlinks=True)
    packages_of(elsewhere).rename(elsewhere / "own")
    host.venv.symlink_to(elsewhere)
    assert set_up().returncode == 0
    assert (elsewhere / "own").is_dir()
