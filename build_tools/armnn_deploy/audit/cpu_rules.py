"""The rule cpu-mismatch: code that needs more than the board's CPU has."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.audit.extension_rules import extension_mismatch
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.file import map_file
from armnn_deploy.elf.link_map import LinkMap
from armnn_deploy.elf.linked import Linked
from armnn_deploy.elf.object_facts import ObjectFacts
from armnn_deploy.target.cpu_fit import how_to_fit, misfits, other_machines

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board

_RULE = "cpu-mismatch"


def mixed_machines(subject: Subject) -> Iterator[Finding]:
    """With no board to go by, an archive is held against most of its own members."""
    fix = "Delete the archive and those objects, and build them with the cross compiler."
    for message in other_machines(subject.objects, subject.machine, "the other members are"):
        yield Finding(_RULE, Severity.ERROR, message, fix)


def fit_claims(subject: Subject, board: "Board") -> dict[Linked, str]:
    """For each file that has a build id: how a report says that it fits the board's CPU."""
    cpu = " ".join(filter(None, (board.cpu, board.fpu, board.float_abi)))
    ids = {file: file.elf.contents(".note.gnu.build-id")[16:].hex() for file in subject.files}
    return {file: f"{build_id} {cpu}" for file, build_id in ids.items() if build_id}


def _proven_earlier(file: Linked, claim: str | None) -> bool:
    """`build` audits a program while its objects exist, and leaves the report beside it."""
    try:
        return claim in json.loads(map_file(file.path.with_name("audit.json"))[:])["cpu_fits"]
    except (InputError, OSError, ValueError, LookupError, TypeError):
        return False


def cpu_mismatch(subject: Subject, board: "Board") -> Iterator[Finding]:
    facts, claims = list(subject.objects), fit_claims(subject, board)
    for file in subject.files:
        facts.append(own := ObjectFacts.of(file.path.name, file.elf))
        if own.machine == "arm" == board.elf_machine:
            inputs, unread = _linked_objects(file.link_map) if file.link_map else ([], [])
            facts += inputs
            if (not file.link_map or unread) and not _proven_earlier(file, claims.get(file)):
                yield from _unproven(file, own, unread)

    for message in misfits(facts, board):
        yield Finding(_RULE, Severity.ERROR, message, how_to_fit(board))
    if board.arch == "aarch64":
        yield from extension_mismatch(subject, board)


def _unproven(file: Linked, own: ObjectFacts, unread: list[str]) -> Iterator[Finding]:
    """bfd and gold merge the attributes of all inputs. lld keeps the first one's, and mold none."""
    elf = file.elf
    unwind, text = elf.section(".ARM.exidx"), elf.section(".text")
    laid_out_by_lld = unwind and text and unwind.address < text.address
    linker = elf.linker or ("lld" if laid_out_by_lld else None)
    if linker in ("lld", "mold"):
        cause = f"{linker} linked it, and does not merge the Arm attributes of its inputs"
    elif not (own.attributes and own.attributes.present):
        cause = "it has no Arm attributes"
    else:
        return
    fix = "Link with -Wl,-Map=FILE and add --map FILE, or audit each archive and object."
    if unread:
        cause += f", and {some_of(unread)}, which its map names, could not be found"
        fix = "Add --link-folder DIR, the folder in which the linker ran, or audit each archive."
    message = f"Nothing proves that {own.label} fits the board's CPU: {cause}."
    yield Finding(
        _RULE,
        Severity.WARNING,
        message,
        f"{fix} If `build` made it, keep its audit.json beside it.",
    )


def _linked_objects(link_map: LinkMap) -> tuple[list[ObjectFacts], list[str]]:
    @cache
    def members_of(name: str) -> dict[str, list[Member]]:
        by_name: dict[str, list[Member]] = {}
        path = link_map.folder / name
        for member in read_members(path) if path.is_file() else ():
            by_name.setdefault(Path(member.name).name, []).append(member)
        return by_name

    facts, unread = [], []
    for origin, sections in link_map.origins.items():
        members = members_of(origin.path).get(Path(origin.member).name, [])
        if len(members) > 1:  # the same name twice: the sections tell which was meant
            telling = [name.encode() for name in sections]
            members = [m for m in members if all(map(m.mentions, telling))] or members
        facts += [ObjectFacts.of(origin.label, m.elf()) for m in members if m.is_elf]
        unread += [] if members else [origin.path]
    return facts, unread
