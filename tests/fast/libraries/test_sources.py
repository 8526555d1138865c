import hashlib
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries.downloads import fetch_sources
from armnn_deploy.libraries.recipes import Source

CONTENT = b"the pinned archive"
NAME = "tiny_1.0.orig.tar.xz"


@pytest.fixture
def site(tmp_path):
    """A folder that a server on loopback serves; `site.asked` lists the paths requested."""

    class Site(SimpleHTTPRequestHandler):
        folder = tmp_path / "site"
        asked = []  # noqa: RUF012

        def log_request(self, *_):
            self.asked.append(self.path)

    Site.folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=Site.folder)) as server:
        Site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Site
        server.shutdown()


@pytest.fixture
def source(site):
    return Source(NAME, hashlib.sha256(CONTENT).hexdigest(), f"{site.url}/{NAME}", "tiny", ("sid",))


def publish_to_apt(site, source, revision):
    index = site.folder / "debian/dists/sid/main/source/Sources"
    index.parent.mkdir(parents=True)
    index.write_text(
        f"Package: tiny\nBinary: tiny\nVersion: 1.0-{revision}\nDirectory: pool\n"
        f"Checksums-Sha256:\n {source.sha256} {len(CONTENT)} {NAME}\n"
    )
    (site.folder / "debian/pool").mkdir()
    (site.folder / "debian/pool" / NAME).write_bytes(CONTENT)
    return f"{site.url}/debian"


def test_a_named_folder_comes_before_the_network(tmp_path, site, source):
    (tmp_path / NAME).write_bytes(CONTENT)
    fetch_sources([source], tmp_path / "cache", folders=[tmp_path], mirrors=[site.url])
    assert (tmp_path / "cache" / NAME).read_bytes() == CONTENT
    assert site.asked == []


def test_apt_comes_before_the_url_and_finds_any_debian_revision(tmp_path, site, source):
    mirror = publish_to_apt(site, source, revision=17)
    fetch_sources([source], tmp_path / "cache", folders=[], mirrors=[mirror])
    assert [path.read_bytes() for path in (tmp_path / "cache").iterdir()] == [CONTENT]
    assert f"/debian/pool/{NAME}" in site.asked
    assert f"/{NAME}" not in site.asked


def test_the_url_serves_where_apt_cannot(tmp_path, site, source):
    (site.folder / NAME).write_bytes(CONTENT)
    fetch_sources([source], tmp_path / "cache", folders=[], mirrors=[f"{site.url}/absent"])
    assert (tmp_path / "cache" / NAME).read_bytes() == CONTENT


def test_a_damaged_file_in_the_cache_is_fetched_again(tmp_path, site, source):
    (site.folder / NAME).write_bytes(CONTENT)
    (tmp_path / NAME).write_bytes(CONTENT[:5])
    fetch_sources([source], tmp_path, folders=[], mirrors=[])
    assert (tmp_path / NAME).read_bytes() == CONTENT


def test_a_download_with_the_wrong_checksum_is_not_kept(tmp_path, site, source):
    (site.folder / NAME).write_bytes(b"something else")
    with pytest.raises(InputError, match="wrong checksum"):
        fetch_sources([source], tmp_path / "cache", folders=[], mirrors=[])
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_users_file_with_the_wrong_checksum_is_named_and_left_alone(tmp_path, source):
    (tmp_path / NAME).write_bytes(b"something else")
    with pytest.raises(InputError, match=f"{NAME} has the wrong checksum"):
        fetch_sources([source], tmp_path / "cache", folders=[tmp_path], mirrors=[])
    assert (tmp_path / NAME).read_bytes() == b"something else"


def test_no_network_names_each_route_and_the_way_round(tmp_path, source):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError) as failure:
            fetch_sources([replace(source, url=url)], tmp_path, folders=[], mirrors=[url])
    assert "apt, mirror 1:" in failure.value.message
    assert "public URL:" in failure.value.message
    assert "fetch --out" in failure.value.hint
