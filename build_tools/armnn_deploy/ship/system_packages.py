"""Which package of the distribution a file of the toolchain came from, as dpkg knows it."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.target.target import Target

_FIELDS = "${Package}\t${Version}\t${source:Package}\t${source:Version}\t${Built-Using}"


@dataclass(frozen=True)
class SystemPackage:
    name: str
    version: str
    source: str
    source_version: str
    """Like `source`, what the distribution's security tracker knows it by."""
    distribution: str
    release: str
    copyright: Path


def owner_of(file: Path, target: Target) -> SystemPackage | None:
    """A sysroot that is a copy of a board's Debian has a database of its own."""
    sysroot = target.board.sysroot and target.board.sysroot.resolve()
    root = sysroot if sysroot and file.is_relative_to(sysroot) else Path("/")
    database = root / "var/lib/dpkg"
    if not shutil.which("dpkg-query") or not (database / "status").is_file():
        return None

    def ask(*question: str) -> str:
        command = ["dpkg-query", f"--admindir={database}", *question]
        return process.run(command, env={"LC_ALL": "C"}).stdout

    pattern = re.sub(r"[*?[\\]", r"\\\g<0>", f"/{file.relative_to(root)}")
    if not (listed := re.search(r"^([\w.+:-]+)[^ ]*(?:, \S+)*: /", ask("-S", pattern), re.M)):
        return None
    shown = ask("--show", f"--showformat={_FIELDS}", listed[1])
    name, version, source, source_version, built_using = shown.split("\t")
    # A cross toolchain's package is made from the sources of others, and adds to that version.
    for used, used_version in re.findall(r"(\S+) \(= (\S+)\)", built_using):
        if version.startswith(f"{used_version}cross"):
            source, source_version = used, used_version
    system = _os_release(root)
    return SystemPackage(
        *(name, version, source, source_version),
        distribution=system.get("ID", "debian"),
        release=system.get("VERSION_ID", "unstable"),
        copyright=root / "usr/share/doc" / name / "copyright",
    )


def _os_release(root: Path) -> dict[str, str]:
    file = root / "usr/lib/os-release"
    text = file.read_text("utf-8") if file.is_file() else ""
    return dict(re.findall(r'^(\w+)="?([^"\n]*)', text, re.MULTILINE))
