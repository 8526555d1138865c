"""Unusable input gets a message, and damaged input never gets a traceback."""

import contextlib
import os
import struct

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.audit.reference_chain import why
from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.file import SIZE_LIMIT, Elf
from armnn_deploy.elf.linked import DebugFiles
from armnn_deploy.target.board import load_board
from support.binaries import Workshop, call
from support.tool import WANDBOARD, deploy

BOARD = load_board(WANDBOARD)


def patched(content, at, layout, value):
    return content[:at] + struct.pack(layout, value) + content[at + struct.calcsize(layout) :]


def test_each_cause_is_named(miniature, program, tmp_path):
    good, archive = program.read_bytes(), (miniature.folder / "libarmnn.a").read_bytes()
    (sections_at,) = struct.unpack_from("<I", good, 32)
    cases = [
        (b"", "is empty"),
        (b"#!/bin/sh\n", "not an ELF file"),
        (good[:30], "truncated inside the ELF header"),
        (good[: len(good) // 2], "truncated"),
        (patched(good, 48, "<H", 0xFEFF), "the section table would end at"),
        (patched(good, sections_at + 60, "<I", 0xFFFF_FFF0), "would end at byte 4,29"),
        (patched(good, 16, "<H", 4), "core dump"),
        (archive[:-100], "truncated inside the member"),
        (archive[:56] + b"9999999999" + archive[66:], "truncated inside the member"),
    ]
    for content, cause in cases:
        (path := tmp_path / "case").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            audit_file(path)


def test_what_is_no_file_to_read(miniature, program, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (huge := tmp_path / "huge").touch()
    os.truncate(huge, SIZE_LIMIT + 1)
    call(miniature.tool("objcopy"), "--only-keep-debug", program, debug := tmp_path / "debug")
    thin = miniature.archive("libgone.a", "main.o", how="qcsT").rename(tmp_path / "libgone.a")
    for path, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "absent", "No such file"),
        (pipe, "not a regular file"),
        (huge, "the limit is 4 GiB"),
        (debug, "debug information only"),
        (thin, "its member main.o is not at"),
    ]:
        done = deploy("audit", path, "--format", "json", expect=2)
        assert cause in done.stderr and not done.stdout


@pytest.fixture(scope="module")
def originals(miniature):
    objects = ("registry.o", "ref_backend.o", "ref_registrar.o")
    library = miniature.link("libmutant.so", "-shared", *objects)
    program = miniature.link("mutant", "main.o", *objects, "npu_backend.o")
    others = (miniature.folder / name for name in ("libarmnn.a", "ref_registrar.o"))
    return [path.read_bytes() for path in (library, program, *others)]


@settings(max_examples=300)
@given(random=st.randoms(use_true_random=True), which=st.integers(0, 3), count=st.integers(1, 40))
def test_mutated_files(originals, tmp_path_factory, random, which, count):
    content = bytearray(originals[which])
    # Headers and tables are at the two ends; code is in between.
    zone = random.choice([range(400), range(6000), range(-1400, 0), range(len(content))])
    for _ in range(count):
        content[random.choice(zone) % len(content)] = random.choice([0, 255, random.randrange(256)])
    (path := tmp_path_factory.getbasetemp() / "mutant").write_bytes(content)
    with contextlib.suppress(InputError):
        result = audit_file(path, board=BOARD, require=["CpuRef"], sysroot=path.parent)
        assert result.sizes.total() == len(content)
        assert "CpuRef" in render_audit(result, "html")
    with contextlib.suppress(InputError):
        assert why(path, "armnn", DebugFiles()).chain


@pytest.mark.parametrize("machine", ["arm", "aarch64", "x86_64"])
def test_bulk_tables_agree_with_pyelftools(tmp_path, machine):
    source = "extern int g[]; int f(); static int x = f() + g[3]; int h() { return x; }"
    path = Workshop(tmp_path, machine).compile("one.o", source)
    ours = Elf.open(path)
    with path.open("rb") as stream:
        theirs = ELFFile(stream)
        assert [(s.name, s.flags, s.offset, s.size, s.link, s.info) for s in ours.sections] == [
            (s.name, *(s[f"sh_{key}"] for key in ("flags", "offset", "size", "link", "info")))
            for s in theirs.iter_sections()
        ]
        assert [(s.name, s.value, s.size) for s in ours.symbols] == [
            (s.name, s["st_value"], s["st_size"])
            for s in theirs.get_section_by_name(".symtab").iter_symbols()
        ]
        tables = list(ours.relocations())
        assert len(tables) > 1
        for table, relocations in tables:
            assert relocations == [
                (r["r_offset"], r["r_info_type"], r["r_info_sym"], r.entry.get("r_addend"))
                for r in theirs.get_section_by_name(table.name).iter_relocations()
            ]
