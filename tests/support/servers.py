"""Real servers on loopback: dropbear, sshd, distccd and conan_server."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from armnn_deploy.base.locations import cache_home
from support.debian import unpacked

LOOPBACK = "127.0.0.1"
CONAN_LOGIN = {"CONAN_LOGIN_USERNAME": "demo", "CONAN_PASSWORD": "demo"}

_NOBODY = 65534
_CPU = "-cpu cortex-a9 -L /usr/arm-linux-gnueabihf"
_CONAN_SERVER = "conan-server==2.33.0"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def _folder():
    """Root runs its servers as nobody, who cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory(prefix="server-") as name:
        yield Path(name)


@contextmanager
def _serving(command, port, folder, env=None, unprivileged=True):
    identity = {}
    if unprivileged and os.geteuid() == 0:
        subprocess.run(["chown", "-hR", f"{_NOBODY}:{_NOBODY}", folder], check=True)
        identity = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
    log = folder / "log"
    with log.open("w") as output:
        server = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env={"PATH": os.defpath, **{key: str(value) for key, value in (env or {}).items()}},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **identity,
        )
    try:
        while not _listens(port):
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            kill([*server.children(recursive=True), server])
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def kill(processes):
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def _copy_of(folder, *packages):
    """Unpacks Debian 12's packages under `folder`, and returns their library path."""
    host = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    unneeded = shutil.ignore_patterns("share")
    root = unpacked("bookworm", host, *packages)
    shutil.copytree(root, folder, symlinks=True, ignore=unneeded, dirs_exist_ok=True)
    return os.pathsep.join(map(str, folder.glob("**/lib/*-linux-gnu")))


@dataclass
class SshBoard:
    """It has BusyBox and nothing else on its PATH, and its CPU is QEMU."""

    folder: Path
    port: int
    server: psutil.Process

    @property
    def host(self):
        return f"board@{LOOPBACK}:{self.port}"

    @property
    def options(self):
        return ["--host", self.host, "--wrapper", f"{shutil.which('qemu-arm')} {_CPU}"]

    @property
    def client(self):
        return ["ssh", "-F", str(self.folder.parent / "ssh_config")]

    @property
    def env(self):
        return {"ARMNN_DEPLOY_SSH": shlex.join(self.client)}

    def files(self):
        """What the tool has left on the board."""
        return sorted(path for path in (self.folder / "tmp").rglob("*") if path.is_file())

    def programs(self):
        return self._processes("qemu")

    def drop_connections(self):
        kill(self._processes(self.server.name()))

    def _processes(self, name):
        found = []
        for each in self.server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # most live for a millisecond
                if name in each.name():
                    found.append(each)
        return found


def _new_key(path):
    """Returns its public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def _openssh(board, port, libraries, user_key):
    """Returns the server's command, the account's shell and the public host key."""
    (board / "authorized_keys").write_text(user_key)
    (board / "sshd_config").write_text(
        f"ListenAddress {LOOPBACK}:{port}\nHostKey {board}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {board}/authorized_keys\nStrictModes no\nDisableForwarding yes\n"
        f"AuthenticationMethods publickey\nSetEnv PATH={board}/applets TMPDIR={board}/tmp\n"
    )
    command = [board / "usr/sbin/sshd", "-D", "-e", "-f", board / "sshd_config"]
    return command, board / "applets/sh", _new_key(board / "host_key")


def _dropbear(board, port, libraries, user_key):
    """It sets a PATH of its own and wants a shell in /etc/shells, so the key leads to BusyBox's."""
    (board / "login").write_text(
        f'export PATH={board}/applets TMPDIR={board}/tmp\nexec sh -c "$SSH_ORIGINAL_COMMAND"\n'
    )
    (board / ".ssh").mkdir(mode=0o700)
    (board / ".ssh/authorized_keys").write_text(f'command=". ./login" {user_key}')
    for path in (board, board / ".ssh/authorized_keys"):
        path.chmod(
            0o755
        )  # whatever the umask, since dropbear trusts no file that a group can write
    keygen = [board / "usr/bin/dropbearkey", "-t", "ed25519", "-f", board / "host_key"]
    said = subprocess.check_output(keygen, env={"LD_LIBRARY_PATH": libraries}, text=True)
    command = [board / "usr/sbin/dropbear", "-FEsjk", "-p", f"{LOOPBACK}:{port}"]
    command += ["-r", board / "host_key", "-P", board / "pid"]
    return command, "/bin/sh", next(it for it in said.splitlines() if it.startswith("ssh-"))


_SSH_SERVERS = {
    "dropbear": (("dropbear-bin", "libtomcrypt1", "libtommath1", "libgmp10"), _dropbear),
    "openssh": (("openssh-server", "libnsl2", "libssl3", "libtirpc3", "libwrap0"), _openssh),
}


@contextmanager
def running_sshd(server="dropbear"):
    """Or "openssh". Unpacked, because installing it would open this machine to the network."""
    with _folder() as ours:
        ours.chmod(0o711)
        board, port = ours / "board", free_port()
        packages, set_up = _SSH_SERVERS[server]
        libraries = _copy_of(board, *packages, "busybox", "libnss-wrapper")
        (board / "tmp").mkdir()
        (board / "applets").mkdir()
        subprocess.run([board / "bin/busybox", "--install", "-s", board / "applets"], check=True)
        command, shell, host_key = set_up(board, port, libraries, _new_key(ours / "user_key"))

        user = os.geteuid() or _NOBODY
        group = os.getegid() if os.geteuid() else _NOBODY
        (board / "passwd").write_text(f"board:x:{user}:{group}::{board}:{shell}\n")
        (board / "group").write_text(f"board:x:{group}:\n")
        (ours / "known_hosts").write_text(f"board {host_key}")
        (ours / "ssh_config").write_text(
            f"IdentityFile {ours}/user_key\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"HostKeyAlias board\nUserKnownHostsFile {ours}/known_hosts\n"
            "KexAlgorithms curve25519-sha256\n"  # the default takes ten times as long
        )
        env = {
            "LD_LIBRARY_PATH": libraries,
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": board / "passwd",
            "NSS_WRAPPER_GROUP": board / "group",
        }
        with _serving(command, port, board, env) as serving:
            yield SshBoard(board, port, serving)


@contextmanager
def running_distccd():
    """Yields the variables that send distcc here, and the server's log."""
    with _folder() as folder:
        port = free_port()
        command = ["distccd", "--daemon", "--no-detach", "--log-stderr", "--log-level", "info"]
        command += ["--listen", LOOPBACK, "--allow", LOOPBACK, "--port", port, "--jobs", 2]
        with _serving(command, port, folder, {"TMPDIR": folder}):
            client = {
                "DISTCC_DIR": folder,
                "DISTCC_FALLBACK": 0,
                "DISTCC_HOSTS": f"{LOOPBACK}:{port}",
            }
            yield client, folder / "log"


@contextmanager
def running_conan_server():
    """Yields its URL. Anybody may read, and CONAN_LOGIN may write."""
    # It holds a second copy of Conan, so it cannot share our environment.
    packages = cache_home() / "test-packages" / f"{_CONAN_SERVER}-{sys.implementation.cache_tag}"
    if not (packages / "conans").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--target", packages, _CONAN_SERVER], check=True)
    with _folder() as folder:
        port = free_port()
        (folder / "server.conf").write_text(
            f"[server]\njwt_secret: {os.urandom(32).hex()}\njwt_expire_minutes: 120\n"
            f"ssl_enabled: False\nport: {port}\npublic_port:\nhost_name: {LOOPBACK}\n"
            f"authorize_timeout: 1800\ndisk_storage_path: ./data\nupdown_secret: unused\n"
            "[write_permissions]\n*/*@*/*: demo\n[read_permissions]\n*/*@*/*: *\n"
            "[users]\ndemo: demo\n"
        )
        # Its own script would listen on every interface.
        start = (
            "from conans.server.launcher import ServerLauncher\n"
            f"ServerLauncher(server_dir={str(folder)!r}).server.run(host={LOOPBACK!r})"
        )
        env = {"PYTHONPATH": packages, "HOME": folder}
        with _serving([sys.executable, "-c", start], port, folder, env, unprivileged=False):
            yield f"http://{LOOPBACK}:{port}"
