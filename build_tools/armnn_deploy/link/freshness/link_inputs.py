"""What a link depended on, as the linker itself tells it afterwards."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.snapshot import Snapshot, found
from armnn_deploy.elf.archive import read_members
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.plan import Binary, LinkPlan


def lists_its_inputs(plan: LinkPlan, binary: Binary, work: Path) -> bool:
    """GNU ld does from 2.35 on, and lld from 12."""
    options = [word for word in binary.words if word not in binary.files]
    return "--dependency-file" in driver.ask([plan.compiler, *options, "-Wl,--help"], work).stdout


def link_inputs(plan: LinkPlan, binary: Binary, work: Path, since: int) -> Snapshot:
    listing = work / f"{binary.name}.debug.d"
    if not listing.exists():  # this linker writes none, so it runs every time
        return Snapshot(is_sure=False)
    # The one part of this file that all linkers write alike: an empty rule for each input.
    rules = re.findall(r"^(.+):$", os.fsdecode(listing.read_bytes()), re.MULTILINE)
    listed = {it if (work / it).exists() else driver.unescaped(it) for it in rules}
    return command_inputs(plan, binary.words, work, since, driver.outside(work, listed))


def command_inputs(
    plan: LinkPlan, words: Sequence[str], work: Path, since: int, listed: set[str]
) -> Snapshot:
    """For the driver with these arguments, if its linker read the `listed` files."""
    invocation = driver.Invocation.of([plan.compiler, *words], work)
    folders = driver.outside(work, invocation.folders) | {it.rpartition("/")[0] for it in listed}
    names = driver.names_under(folders, listed)
    names |= {re.sub(r"\.(a|so)$", suffix, name) for name in names for suffix in (".a", ".so")}
    named = driver.outside(work, invocation.files)

    # lld shortens `link/..` as if the link were a folder.
    spelled = {os.path.normpath(path): path for path in (*found(folders, names), *named)}
    read = {path if Path(path).exists() else spelled.get(path, path) for path in listed}
    names |= invocation.names | _linker_names(plan, invocation)
    return Snapshot.take(read | named | _thin_members(read), folders, names, since=since)


def _linker_names(plan: LinkPlan, invocation: driver.Invocation) -> set[str]:
    """collect2 looks for the linker itself, under several names."""
    chosen = (it for words in invocation.commands for it in words if it.startswith("-fuse-ld="))
    linkers = {"ld", *(f"ld.{it.removeprefix('-fuse-ld=')}" for it in chosen)}
    prefix = re.sub(r"[^-]*\+\+.*", "", Path(plan.compiler).name)
    return {"real-ld", "collect-ld", "lto1", *linkers, *(prefix + it for it in linkers)}


def _thin_members(files: set[str]) -> set[str]:
    """A thin archive only points to its objects."""
    members = set()
    for path in map(Path, files):
        with suppress(OSError, InputError), path.open("rb") as stream:
            if stream.read(8) == b"!<thin>\n":
                members |= {
                    str(it.source) for it in read_members(path) if isinstance(it.source, Path)
                }
    return members
