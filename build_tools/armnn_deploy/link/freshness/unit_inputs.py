"""What a compilation depends on, as the compiler's own preprocessor tells it beforehand."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from armnn_deploy.base.files import sha256_of
from armnn_deploy.base.snapshot import Look, Snapshot, found, state_of
from armnn_deploy.base.store import Entry, digest
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.plan import Compilation, LinkPlan

_INCLUDE = re.compile(rb'^#(?:include|include_next|import) [<"](.*)[>"]', re.MULTILINE)
_LINE_MARKER = re.compile(rb"\n# \d.*")
_HAS_INCLUDE = re.compile(rb'__has_include\w*\s*\(\s*(?:[<"]([^>"\n]+)[>"])?')
_LIKE_A_HEADER = re.compile(rb'[<"](\w[\w./+-]*|\.\.?/[\w./+-]+)[>"]|\b(\w[\w./+-]*\.h\w*)')
_ASSEMBLER_READS = re.compile(rb'\.(?i:incbin|include)[\s\\"]')
_INCBIN = re.compile(rb'\.incbin\s+(?:"\s*")?(?:\\?"|\\042)([^"\\]+)(?:\\?"|\\042)')
_SEARCHED = re.compile(r'^ignoring \w+ directory "(.*)"$|^ (\S.*)', re.MULTILINE)
_OWN_DEPENDENCY_FILE = re.compile(r"-MM?D$|-Wp,-MM?D,")
_CLOCK = "armnn_deploy_clock"


@dataclass(frozen=True)
class UnitInputs:
    signature: str
    """With the same command, the same signature means the same object."""
    contents: str
    """The signature without this machine's paths, for a launcher's own cache."""
    snapshot: Snapshot
    """While it holds, the preprocessor need not be asked again."""
    generated: dict[str, str]
    """The checksum of each file that is read in the work folder."""


def unit_inputs(
    plan: LinkPlan, unit: Compilation, work: Path, since: int, look: Look
) -> UnitInputs:
    flags = (flag for flag in unit.flags if not _OWN_DEPENDENCY_FILE.match(flag))
    command = [plan.compiler, *flags, *(f"-I{it}" for it in unit.include_dirs), unit.source]
    name = (command, plan.launcher, driver.variables(), plan.generated.get(unit.source))
    entry = Entry(UnitInputs, name)
    known = entry.load()
    if (
        known
        and known.snapshot.holds(look)
        and known.generated == _checksums(work, known.generated)
    ):
        return known
    with tempfile.TemporaryDirectory(prefix="armnn-deploy-") as scratch:
        inputs = _ask_compiler(command, plan.launcher, work, Path(scratch), since)
    if not inputs or not inputs.snapshot.is_sure:
        unique = digest(since, work)
        return UnitInputs(unique, unique, Snapshot(is_sure=False), {})
    entry.save(inputs)
    return inputs


def _ask_compiler(
    command: list[str], launcher: tuple[str, ...], work: Path, scratch: Path, since: int
) -> UnitInputs | None:
    """None if the source shows the time, or has an error, which its compilation will report."""
    output, listing = scratch / "output", scratch / "read.d"
    clock = () if os.environ.get("SOURCE_DATE_EPOCH") else ("__DATE__", "__TIME__")
    options = ("-E", "-dI", "-v", "-w", "-g0", "-fpch-preprocess", "-MD", "-MF", listing)
    marks = (f'-D{macro}="{_CLOCK}"' for macro in clock)
    answer = driver.ask([*command, *options, *marks, "-o", output], work)
    if not answer.ok or _CLOCK.encode() in (text := output.read_bytes()):
        return None
    headers = driver.prerequisites(listing)
    invocation = driver.Invocation.of([*command, "-pipe", "-c", "-o", "unit.o"], work, launcher)
    search = answer.stderr.partition("End of search list.")[0]
    searched = {
        ignored or used for ignored, used in _SEARCHED.findall(search) if " -E " not in used
    }

    embedded: set[str] = set()
    if (reads := len(_ASSEMBLER_READS.findall(text))) and "clang version" in answer.stderr:
        # Its own assembler lists nothing. So each file must be named in full, and lie right there.
        embedded = set(map(os.fsdecode, included := _INCBIN.findall(text)))
        if len(included) < reads or not all((work / path).is_file() for path in embedded):
            return None
    elif reads:
        assembling = ("-c", "-pipe", "-w", "-fno-lto", "-Xassembler", f"--MD={listing}")
        if not driver.ask([*command, *assembling, "-o", output], work).ok:
            return None
        # It also lists the source, by a name that leads nowhere.
        embedded = {path for path in driver.prerequisites(listing) if (work / path).is_file()}

    try:
        names = _header_names(text, command, [work / path for path in headers])
        names |= driver.names_under(searched | invocation.folders, headers | embedded)
        pairs = (pair for words in invocation.commands for pair in pairwise(words))
        names |= {name for option, name in pairs if option in ("-include", "-imacros")}
        beside = {path.rpartition("/")[0] for path in headers}
        folders = driver.outside(work, searched | beside | invocation.folders)
        precompiled = {f"{name}.gch" for name in names}
        read = headers | embedded | invocation.files | _files_in(found(folders, precompiled))
        checksums = _checksums(work, read)
    except OSError:  # removed just now
        return None
    names |= precompiled | invocation.names
    return UnitInputs(
        digest(hashlib.sha256(text).digest(), checksums, invocation.commands),
        digest(hashlib.sha256(_LINE_MARKER.sub(b"", text)).digest(), sorted(checksums.values())),
        Snapshot.take(driver.outside(work, read), folders, names, since=since),
        {path: checksum for path, checksum in checksums.items() if not path.startswith("/")},
    )


def _header_names(preprocessed: bytes, command: list[str], headers: list[Path]) -> set[str]:
    """All that were looked for. The compiler does not tell those in `__has_include`."""
    texts = [*map(os.fsencode, command), *map(Path.read_bytes, headers)]
    probed = {name for text in texts for name in _HAS_INCLUDE.findall(text)}
    if b"" in probed:  # a macro gives the name
        probed |= {b"".join(it) for text in texts for it in _LIKE_A_HEADER.findall(text)}
    return set(map(os.fsdecode, {*probed, *_INCLUDE.findall(preprocessed)} - {b""}))


def _files_in(places: Iterable[str]) -> set[str]:
    return {
        str(it) for place in map(Path, places) for it in (place, *place.glob("*")) if it.is_file()
    }


def _checksums(work: Path, paths: Iterable[str]) -> dict[str, str]:
    states = {path: state_of(work / path) for path in sorted(paths)}
    return {path: _checksum(work / path, *state) for path, state in states.items() if state}


@lru_cache(maxsize=10_000)
def _checksum(path: Path, *_state: int) -> str:
    return sha256_of(path)
