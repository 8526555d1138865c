import hashlib
import logging
import os
import platform
import resource
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from armnn_deploy.base import apt
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import is_disk_full
from armnn_deploy.base.patience import Patience
from armnn_deploy.libraries.downloads import fetch_sources
from armnn_deploy.libraries.recipes import Source, all_recipes
from support.download_server import CONTENT, PIECE, download_server
from support.tool import run, wait_for

NAME = "tiny_1.0~rc1+dfsg.orig.tar.xz"
SOURCE = Source(NAME, hashlib.sha256(CONTENT).hexdigest(), "", len(CONTENT))
PATIENT = Patience(least_bytes=PIECE // 2, pause=0)
HASTY = replace(PATIENT, seconds=1)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


class Machine:
    """The host as a download sees it. The real apt runs, but knows no mirror of the real host."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.cache, self._monkeypatch = folder, folder / "the cache", monkeypatch
        for name in [it for it in os.environ if it.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.delenv("ARMNN_DEPLOY_MIRROR", raising=False)
        monkeypatch.setenv("HOME", str(folder))
        monkeypatch.setenv("APT_CONFIG", str(folder / "apt.conf"))
        (folder / "apt.conf").write_text(f'Dir::Etc "{folder}";\n')
        for name in ("apt.conf.d", "preferences.d", "sources.list.d"):
            (folder / name).mkdir()
        self.runs("")

    def runs(self, sources_list, **release):
        release = release or {"ID": "debian", "VERSION_CODENAME": "trixie"}
        self._monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
        (self.folder / "sources.list").write_text(f"{sources_list}\n")

    def fetch(self, *urls, patience=PATIENT, folders=()):
        source = replace(SOURCE, other_urls=urls)
        fetch_sources([source], self.cache, folders=folders, patience=patience)
        assert {it.name: it.read_bytes() for it in self.cache.iterdir()} == {NAME: CONTENT}

    def fetch_by(self, tool, url, *others, **settings):
        if tool == "apt":
            self.runs(f"deb {url} trixie main")
        self.fetch(*[url] * (tool != "apt"), *others, **settings)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *answers, **more: stack.enter_context(download_server(*answers, **more))


@pytest.fixture
def nobody():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{deaf.getsockname()[1]}"


either_tool = pytest.mark.parametrize("tool", ["curl", "apt"])


def test_each_pinned_archive_has_a_size_and_three_servers():
    for recipe in all_recipes():
        source = recipe.source
        assert source.size, f"routes.yml lacks {source.filename}"
        assert len({urlsplit(url).hostname for url in source.urls}) >= 3
        assert source.pool_path.endswith(f"/{source.filename.partition('_')[0]}/{source.filename}")


def test_a_named_folder_comes_before_the_network(machine, serve):
    site = serve("honest")
    (machine.folder / NAME).write_bytes(CONTENT)
    machine.fetch(site.url, folders=[machine.folder])
    assert site.paths == []


def test_a_users_file_with_the_wrong_checksum_is_named_and_left_alone(machine):
    (machine.folder / NAME).write_bytes(b"something else")
    with pytest.raises(InputError, match=r"tar\.xz has the wrong checksum"):
        machine.fetch(folders=[machine.folder])
    assert (machine.folder / NAME).read_bytes() == b"something else"


def test_a_damaged_file_in_the_cache_is_fetched_again(machine, serve):
    machine.cache.mkdir()
    (machine.cache / NAME).write_bytes(CONTENT[:5])
    machine.fetch(serve("honest").url)


@pytest.mark.parametrize(
    ("release", "suite", "pool"),
    [
        ({"ID": "debian", "VERSION_CODENAME": "bookworm"}, "bookworm", "main"),
        ({"ID": "ubuntu", "UBUNTU_CODENAME": "noble"}, "noble", "universe"),
        ({"ID": "linuxmint", "UBUNTU_CODENAME": "jammy"}, "jammy", "universe"),
    ],
)
def test_the_machines_mirror_comes_first_and_needs_no_release_file(
    machine, serve, release, suite, pool
):
    mirror, other = serve("honest"), serve("honest")
    lines = f"deb {other.url} {suite}-security main\ndeb {mirror.url}/linux {suite} main"
    machine.runs(lines, **release)
    machine.fetch(other.url)
    assert [unquote(it) for it in mirror.paths] == [f"/linux/pool/{pool}/t/tiny/{NAME}"]
    assert other.paths == []


def test_a_mirror_on_this_disk_is_copied(machine):
    file = machine.folder / "disk/pool/main/t/tiny" / NAME
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT[::-1])
    with pytest.raises(InputError, match="wrong checksum"):
        machine.fetch_by("apt", f"file:{machine.folder}/disk")
    assert file.read_bytes() == CONTENT[::-1]
    file.write_bytes(CONTENT)
    machine.fetch_by("apt", f"file:{machine.folder}/disk")
    file.unlink()
    assert (machine.cache / NAME).read_bytes() == CONTENT


def test_a_list_of_mirrors_serves_as_on_cloud_images(machine, serve):
    (machine.folder / "mirrors.txt").write_text(f"{serve('honest').url}/debian\n")
    machine.fetch_by("apt", f"mirror+file:{machine.folder}/mirrors.txt")


def test_a_host_without_apt_can_name_a_mirror(machine, serve, monkeypatch):
    mirror, other = serve("honest"), serve("honest")
    monkeypatch.setenv("PATH", str(machine.folder))
    monkeypatch.setenv("ARMNN_DEPLOY_MIRROR", "not a URL")
    with pytest.raises(InputError, match="ARMNN_DEPLOY_MIRROR"):
        machine.fetch(other.url)
    monkeypatch.setenv("ARMNN_DEPLOY_MIRROR", f"{mirror.url}/debian/")
    machine.fetch(other.url)
    assert [unquote(it) for it in mirror.paths] == [f"/debian/pool/main/t/tiny/{NAME}"]
    assert other.paths == []


@pytest.mark.parametrize(
    ("answers", "starts"),
    [
        ([503, 429, "honest"], [0, 0, 0]),
        (["redirecting", "honest"], [0, 0]),
        (["cut"], range(0, len(CONTENT), PIECE)),
        (["cut_without_length"], range(0, len(CONTENT), PIECE)),
        (["cut", "without_ranges"], [0, PIECE, 0]),
    ],
)
def test_a_route_is_tried_again_from_where_it_broke_off(machine, serve, answers, starts):
    site = serve(*answers)
    machine.fetch(site.url)
    assert site.starts == list(starts)


@pytest.mark.parametrize(
    ("tool", "fault"), [("apt", "cut"), slow("apt", "stalling"), slow("curl", "stalling")]
)
def test_a_cut_or_stalled_transfer_is_resumed(machine, serve, tool, fault):
    site = serve(fault, "honest")
    machine.fetch_by(tool, site.url, patience=HASTY if fault == "stalling" else PATIENT)
    assert site.starts == [0, PIECE]


@pytest.mark.parametrize(
    ("tool", "fault", "reason", "requests"),
    [
        ("curl", 404, "HTTP status 404", 1),
        ("curl", 503, "HTTP status 503", 3),
        ("curl", "lying", "wrong checksum", 1),
        ("curl", "login_page", "wrong checksum", 1),
        ("curl", "endless", "more bytes than the file has", 1),
        ("curl", "cut_without_ranges", "bytes missing", 7),
        ("apt", 404, "404", 1),
        ("apt", "lying", "wrong checksum", 1),
        ("apt", "login_page", "wrong checksum", 1),
        ("apt", "endless", "wrong checksum", 1),
    ],
)
def test_a_bad_route_gives_way_to_the_next(machine, serve, capsys, tool, fault, reason, requests):
    bad = serve(fault)
    machine.fetch_by(tool, bad.url, serve("honest").url)
    assert reason in capsys.readouterr().err
    assert len(bad.paths) == requests


@pytest.mark.parametrize(
    ("tool", "fault"),
    [("curl", "dripping"), ("apt", "dripping"), slow("curl", "silent"), slow("apt", "silent")],
)
def test_a_route_that_hardly_moves_is_given_up(machine, serve, tool, fault):
    bad, good = serve(fault), serve("honest")
    machine.fetch_by(tool, bad.url, good.url, patience=replace(HASTY, attempts=1))
    assert good.starts == [0]


def test_a_server_that_is_down_comes_last_for_later_archives(machine, serve):
    down, good = serve(503), serve("honest")
    first = replace(SOURCE, url=f"{down.url}/first", other_urls=(good.url,))
    second = replace(first, filename="second", url=f"{down.url}/second")
    fetch_sources([first, second], machine.cache, patience=PATIENT)
    assert set(down.paths) == {"/first"}
    assert len(good.paths) == 2


@pytest.mark.parametrize(
    ("leftover", "starts"),
    [
        (CONTENT[:777], [777]),
        (CONTENT, [len(CONTENT)]),
        (bytes(777), [777, 0]),
        (CONTENT * 2, [2 * len(CONTENT), 0]),
    ],
    ids=["right", "whole", "wrong", "too long"],
)
def test_what_an_earlier_run_left_is_used_if_it_is_right(machine, serve, leftover, starts):
    site = serve("cut", 404, "honest")
    with pytest.raises(InputError):
        machine.fetch(site.url)
    (part,) = machine.cache.iterdir()
    part.write_bytes(leftover)
    machine.fetch(site.url)
    assert site.starts[2:] == starts


@pytest.mark.parametrize("how", [signal.SIGINT, slow(signal.SIGKILL)])
def test_an_interrupted_run_ends_and_the_next_carries_on(machine, serve, how):
    site = serve("stalling", "honest")
    script = (
        "from pathlib import Path\n"
        "from armnn_deploy.libraries.downloads import Source, fetch_sources\n"
        f"fetch_sources([{replace(SOURCE, url=site.url)!r}], Path({str(machine.cache)!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: [it.stat().st_size for it in machine.cache.glob("*")] == [PIECE])
        first.send_signal(how)
    assert first.returncode == -how
    machine.fetch(site.url)
    assert site.starts == [0, PIECE]


def test_a_full_disk_is_not_blamed_on_the_network(machine, serve):
    site, limits = serve("honest"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (PIECE, limits[1]))
    try:
        with pytest.raises(OSError, check=is_disk_full):
            machine.fetch(site.url)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_the_error_has_each_route_with_its_own_reason(machine, serve, nobody):
    mirror, liar, gone = serve("lying"), serve("lying"), serve(410)
    with pytest.raises(InputError) as failure:
        machine.fetch_by("apt", mirror.url, nobody, liar.url, gone.url)
    heading, *routes = failure.value.message.splitlines()
    assert heading == f"cannot download {NAME}"
    reasons = {mirror.url: "checksum", nobody: "connect", liar.url: "checksum", gone.url: "410"}
    for line, (url, reason) in zip(routes, reasons.items(), strict=True):
        assert line.startswith(f"  {url}")
        assert reason in line
    assert "fetch --out" in failure.value.hint
    assert list(machine.cache.iterdir()) == []


@either_tool
def test_the_proxy_is_used(machine, serve, nobody, monkeypatch, tool):
    proxy = serve("honest")
    if tool == "apt":
        (machine.folder / "apt.conf.d/proxy").write_text(f'Acquire::http::Proxy "{proxy.url}";')
    else:
        monkeypatch.setenv("http_proxy", proxy.url)
    machine.fetch_by(tool, nobody)
    assert proxy.paths[0].startswith(nobody)


@either_tool
def test_a_login_is_read_from_its_usual_file(machine, serve, tool):
    site = serve("private")
    with pytest.raises(InputError, match="401"):
        machine.fetch_by(tool, site.url)
    name, host = {"apt": ("auth.conf", site.url), "curl": (".netrc", "127.0.0.1")}[tool]
    (machine.folder / name).write_text(f"machine {host} login reader password opensesame\n")
    machine.fetch_by(tool, site.url)


@either_tool
def test_a_login_in_the_url_works_and_is_never_shown(machine, serve, capsys, caplog, tool):
    caplog.set_level(logging.DEBUG, "armnn_deploy")
    url = serve(404, "private").url.replace("//", "//reader:opensesame@")
    with pytest.raises(InputError) as failure:
        machine.fetch_by(tool, url, serve(404).url)
    machine.fetch_by(tool, url)
    assert "opensesame" not in failure.value.message + capsys.readouterr().err + caplog.text


def test_https_trusts_what_the_machine_trusts(machine, serve, monkeypatch):
    subject = "-subj /CN=mirror -addext subjectAltName=IP:127.0.0.1"
    make = f"openssl req -x509 -newkey ed25519 -nodes {subject} -keyout both.pem -out both.pem"
    run(*make.split(), cwd=machine.folder)
    site = serve("honest", certificate=machine.folder / "both.pem")
    with pytest.raises(InputError, match="certificate"):
        machine.fetch(site.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(machine.folder / "both.pem"))
    machine.fetch(site.url)


def test_an_expired_release_file_does_not_stop_binary_packages(machine):
    suite = machine.folder / "mirror/dists/old"
    index = b"Package: tiny\nVersion: 1.5\nArchitecture: all\nFilename: tiny.deb\nSize: 1\n"
    (suite / "main/binary-armhf").mkdir(parents=True)
    (suite / "main/binary-armhf/Packages").write_bytes(index)
    (suite / "Release").write_text(
        "Suite: old\nComponents: main\nArchitectures: armhf\n"
        "Date: Mon, 01 Jan 2024 00:00:00 UTC\nValid-Until: Mon, 08 Jan 2024 00:00:00 UTC\n"
        f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} main/binary-armhf/Packages\n"
    )
    line = f"deb [arch=armhf trusted=yes] file:{machine.folder}/mirror old main"
    private = apt.PrivateApt(machine.folder / "private", [line])
    alone = "-oDir::State::status=/dev/null"
    private.run("apt-get", alone, "update", "--error-on=any")
    assert "Version: 1.5" in private.run("apt-cache", alone, "show", "tiny")
