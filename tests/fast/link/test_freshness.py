"""After any change, a build gives the program that a build from nothing would give."""

import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.version import Version

from armnn_deploy.base.errors import DeployError
from armnn_deploy.link.freshness.driver import variables
from armnn_deploy.link.plan import EditedArchive
from armnn_deploy.target.tools import Tool
from support.tiny_plans import LLD, PREFIX, library, script, write

FROM_LIBRARY = ('extern "C" int value();', "#define VALUE value()")


def header(path, value, name="VALUE"):
    return write(path, f"#define {name} {value}")


def follows(tiny, *changes, compiled=("main",)):
    """The program starts at 1, and each change must make it count on."""
    assert tiny.build() == 1
    for value, change in enumerate(changes, start=2):
        assert tiny.inputs.holds()
        change(value)
        assert not tiny.inputs.holds()
        assert (tiny.build(), tiny.compiled) == (value, list(compiled))
    assert tiny.inputs.holds()


def repoint(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def toolchain_file(question):
    answer = subprocess.check_output([f"{PREFIX}g++", question], text=True).strip()
    return Path(shutil.which(answer) or answer)


def test_nothing_is_done_for_unrelated_files_or_a_mere_touch(tiny):
    tiny.main('#include "v.h"', "#include <cstddef>")
    header(tiny.folder / "v.h", 1)
    tiny.build()
    for name in ("v.h~", ".main.cpp.swp", "out/v.h", "notes.h"):
        write(tiny.folder / name, "unrelated")
    assert tiny.inputs.holds()
    (tiny.folder / "v.h").touch()
    tiny.build()
    assert PREFIX not in tiny.log


def test_headers_that_no_scanner_finds(tiny):
    names = ("by_i", "by_system", "by_include", "by_macro", "by_response")
    files = [header(tiny.folder / name / f"{name}.h", 0, name) for name in names]
    response = write(tiny.folder / "flags", shlex.quote(f"-I{files[4].parent}"))
    tiny.flags = (f"-I{files[0].parent}", "-isystem", files[1].parent, "-include", files[2])
    tiny.flags += (f"@{response}", "-MMD", "-MP", "-Werror")
    tiny.main(
        *(f"#include <by_{it}.h>" for it in ("i", "system", "response")),
        '#define NAME "by_macro/by_macro.h"',
        "#include NAME",
        f"#ifndef MORE\n#define MORE 0\n#endif\n#define VALUE 1 + MORE + {' + '.join(names)}",
    )
    follows(
        tiny,
        *(lambda _, it=it: header(it, 1, it.stem) for it in files),
        lambda _: write(response, response.read_text() + "-DMORE=1"),
    )


def test_an_edit_that_keeps_size_and_modification_time(tiny):
    tiny.main('#include "v.h"')

    def edit(value):
        os.utime(header(tiny.folder / "v.h", value), (1e9, 1e9))

    edit(1)
    follows(tiny, edit)


@pytest.mark.parametrize("launcher", [(), ("ccache",)])
def test_a_header_that_shadows_another(tiny, monkeypatch, launcher):
    absent, first, last = (tiny.folder.with_name(it) for it in ("absent", "first", "last"))
    tiny.flags, tiny.launcher = [f"-I{it}" for it in (absent, first, last)], launcher
    tiny.main('#include "deep/outer.h"')
    write(tiny.folder / "deep/outer.h", '#include "sub/v.h"')
    header(last / "sub/v.h", 1)
    first.mkdir()
    # ccache takes its short cut only for headers that are not brand new.
    monkeypatch.setenv("CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime")
    places = (first, absent, tiny.folder / "deep")
    follows(tiny, *(lambda value, it=it: header(it / "sub/v.h", value) for it in places))
    (tiny.folder / "deep/sub/v.h").unlink()
    assert not tiny.inputs.holds()
    assert (tiny.build(), tiny.compiled, tiny.inputs.holds()) == (3, [], True)


@pytest.mark.parametrize("asked", ['"sub/maybe.h"', "NAME"])
def test_a_header_that_is_only_asked_about(tiny, asked):
    tiny.flags = ['-DNAME="sub/maybe.h"']
    tiny.main(
        f"#if __has_include({asked})", "#define VALUE 2", "#else", "#define VALUE 1", "#endif"
    )
    follows(tiny, lambda _: write(tiny.folder / "sub/maybe.h", ""))
    (tiny.folder / "sub/maybe.h").unlink()
    assert not tiny.inputs.holds()


def test_a_precompiled_header(tiny):
    tiny.main('#include "v.h"')
    header(tiny.folder / "v.h", 1)

    def precompile(value):
        source = header(tiny.folder / "elsewhere.h", value)
        subprocess.run([f"{PREFIX}g++", source, "-o", tiny.folder / "v.h.gch"], check=True)

    follows(tiny, precompile, precompile)


def test_files_that_the_assembler_reads(tiny):
    first, last = tiny.folder / "first", tiny.folder / "last"
    tiny.flags = (f"-I{first}", f"-I{last}")
    tiny.main(
        """asm(".pushsection .rodata; data: .include \\"data.s\\"; .popsection");""",
        'extern "C" const char data[];',
        "#define VALUE data[0] - '0'",
    )
    write(last / "data.s", '.incbin "data.bin"')
    write(last / "data.bin", 1)
    first.mkdir()
    follows(tiny, *(lambda value, it=it: write(it / "data.bin", value) for it in (last, first)))


def test_links_that_are_repointed(tiny):
    for value in (1, 2, 3):
        header(tiny.folder / f"{value}/v.h", value)
    (tiny.folder / "by_file").mkdir()
    repoint(tiny.folder / "by_file/v.h", "../2/v.h")
    repoint(tiny.folder / "current", "1")
    tiny.flags = ("-isystem", tiny.folder / "current")
    tiny.main("#include <v.h>")
    follows(
        tiny,
        lambda _: repoint(tiny.folder / "current", "by_file"),
        lambda _: repoint(tiny.folder / "by_file/v.h", "../3/v.h"),
    )


def test_the_environment(tiny, monkeypatch):
    tiny.main("#include <v.h>", "#define VALUE V + __TIME__[7] - '0'")
    for value in (0, 1):
        header(tiny.folder / f"{value}/v.h", value, "V")
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", f"{tiny.folder}/0")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "2")
    assert (tiny.build(), tiny.inputs.holds()) == (2, True)
    monkeypatch.setenv("CPATH", f"{tiny.folder}/1")
    assert (tiny.build(), tiny.compiled) == (3, ["main"])
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "5")
    assert (tiny.build(), tiny.compiled) == (6, ["main"])

    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    for _ in range(2):
        tiny.build()
        assert (tiny.compiled, tiny.inputs.holds()) == (["main"], False), "the time moves on"


@pytest.mark.parametrize(
    ("program", "option"), [("cc1plus", "-DV={}"), ("as", "--defsym=V={}")], ids=["cc1plus", "as"]
)
def test_a_program_of_the_compiler_that_appears_or_is_replaced(tiny, monkeypatch, program, option):
    real = toolchain_file(f"-print-prog-name={program}")
    monkeypatch.setenv("COMPILER_PATH", str(tiny.folder / "bin"))
    (tiny.folder / "bin").mkdir(parents=True)
    tiny.launcher = ["ccache"]
    tiny.main(
        '#ifdef V\n#define VALUE V\n#else\nextern "C" const int data;\n#define VALUE data',
        'asm(".ifndef V; V = 1; .endif; .pushsection .rodata; data: .word V; .popsection");',
        "#endif",
    )

    def install(value):
        script(tiny.folder / "bin" / program, f'exec {real} "$@" {option.format(value)}')

    follows(tiny, install, install, compiled=("main", "other"))


@pytest.mark.parametrize("linker", [LLD, ()], ids=["lld", "GNU ld"])
def test_libraries_behind_a_search_path(tiny, linker):
    absent, rooted, last = (tiny.folder / it for it in ("absent", "rooted", "last"))
    tiny.linker, tiny.link_flags = linker, ("-L", absent, f"-L={rooted}", f"-Wl,-L,{last}", "-lv")
    tiny.main(*FROM_LIBRARY)
    library(last / "libv.a", 1)
    places = (last, rooted, absent)
    follows(
        tiny, *(lambda value, it=it: library(it / "libv.a", value) for it in places), compiled=()
    )


def test_scripts_response_files_and_thin_archives(tiny):
    tiny.main(*FROM_LIBRARY)
    named = library(tiny.folder / "libnamed.a", 1)
    thin = library(tiny.folder / "libthin.a", 3, thin=True)
    linker_script = write(tiny.folder / "inputs.ld", f'INPUT("{named}")')
    response = write(tiny.folder / "arguments", f'"{linker_script}"')
    tiny.link_flags = [f"-Wl,@{response}"]
    follows(
        tiny,
        lambda value: library(named, value),
        lambda _: write(linker_script, f'INPUT("{thin}")'),
        lambda value: library(thin, value, thin=True),
        lambda value: write(response, f'"{library(tiny.folder / "libnew.a", value)}"'),
        compiled=(),
    )


def test_the_toolchains_libraries_start_files_and_linker(tiny):
    own = tiny.folder / "toolchain"
    tiny.main(*FROM_LIBRARY)
    tiny.linker = (f"-B{own}/", *LLD)
    fallback = library(tiny.folder / "libfallback.a", 1)
    own.mkdir()
    shutil.copy(toolchain_file("-print-file-name=libc.a"), own)

    def into_libc(value):
        member = library(tiny.folder / "libv.a", value).with_suffix(".o")
        subprocess.run([f"{PREFIX}ar", "r", own / "libc.a", member], check=True)

    def into_start_file(value):
        parts = [
            library(fallback, value).with_suffix(".o"),
            toolchain_file("-print-file-name=crtn.o"),
        ]
        subprocess.run([f"{PREFIX}ld", "-r", *parts, "-o", own / "crtn.o"], check=True)
        shutil.copy(toolchain_file("-print-file-name=libc.a"), own)

    def into_linker(value):
        member = shlex.quote(str(library(tiny.folder / "libv.a", value).with_suffix(".o")))
        script(own / "ld.lld", f'exec ld.lld {member} "$@" --allow-multiple-definition')

    into_libc(1)
    follows(tiny, into_libc, into_start_file, into_linker, compiled=())


def test_a_linker_that_cannot_list_its_inputs_runs_every_time(tiny):
    old = 'case "$*" in *--help*) exit 0;; *--dependency-file*) exit 1;; esac; exec ld.lld "$@"'
    tiny.linker = (f"-B{script(tiny.folder / 'old/ld.lld', old).parent}/", *LLD)
    tiny.main(*FROM_LIBRARY)
    tiny.link_flags = (f"-L{tiny.folder}", "-lv")
    for value in (1, 2):
        library(tiny.folder / "libv.a", value)
        assert (tiny.build(), tiny.inputs.holds()) == (value, False)


def test_edited_archives_follow_their_originals_and_go_with_their_plan(tiny):
    tiny.main(*FROM_LIBRARY)
    original = library(tiny.folder / "libv.a", 1)
    library(tiny.folder / "plain/libv.a", 3)
    tiny.link_flags = ("-Lcopies", f"-L{tiny.folder}/plain", "-lv")
    links = tiny.plan().links | {"package/libv.a": str(original)}

    def build(name):
        copy = EditedArchive(f"copies/{name}", "package/libv.a")
        binary = replace(tiny.plan().binaries[0], also_reads=(copy.path,))
        return tiny.build(links=links, edited_archives=(copy,), binaries=(binary,))

    assert build("libv.a") == 1
    library(original, 2)
    assert not tiny.inputs.holds()
    assert build("libv.a") == 2
    assert build("libother.a") == 3


SAVES = {
    "saved": (":", "cp 2.h last/v.h", 2),
    "reverted": ("cp 2.h last/v.h", "cp 1.h last/v.h", 1),
    "reverted under ccache": ("cp 2.h last/v.h", "cp 1.h last/v.h", 1),
    "shadowed for a moment": ("cp 2.h v.h", "rm v.h", 1),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_header_that_is_saved_under_the_compiler(tiny, tmp_path, monkeypatch, save):
    before, after, value = SAVES[save]
    tiny.main('#include "v.h"')
    for name in ("1.h", "2.h", "last/v.h", "once"):
        header(tiny.folder / name, 2 if name == "2.h" else 1)
    there = f"cd {shlex.quote(str(tiny.folder))}"
    editor = (
        f'case "$*" in *main.o*) ({there}; rm once) || exec "$@";; *) exec "$@";; esac\n'
        f'({there}; {before}); "$@"; ({there}; {after})'
    )
    tiny.flags = [f"-I{tiny.folder}/last"]
    monkeypatch.setenv("CCACHE_PREFIX", str(script(tmp_path / "editor", editor)))
    tiny.launcher = ["ccache" if "ccache" in save else tmp_path / "editor"]
    # From 4.9.1, ccache sees the change too, and compiles once more.
    again = "ccache" in save and Version(Tool("ccache", "", None).version()) >= Version("4.9.1")
    assert (tiny.build(), tiny.inputs.holds()) == (value if again else 3 - value, False)
    assert (tiny.build(), tiny.inputs.holds()) == (value, True)

    header(tiny.folder / "last/v.h", 1)
    assert tiny.elsewhere().build() == 1


def test_a_library_that_is_saved_under_the_linker(tiny):
    tiny.main(*FROM_LIBRARY)
    old, new = (library(tiny.folder / f"{it}/libv.a", it) for it in (1, 2))
    move = shlex.join(["mv", str(new), str(old)])
    saving = f'ld.lld "$@" || exit; case "$*" in *--help*) ;; *) {move};; esac; exit 0'
    tiny.linker = (f"-B{script(tiny.folder / 'bin/ld.lld', saving).parent}/", *LLD)
    tiny.link_flags = (f"-L{old.parent}", "-lv")
    assert (tiny.build(), tiny.inputs.holds()) == (1, False)
    assert (tiny.build(), tiny.inputs.holds()) == (2, True)


def test_a_build_that_is_killed_before_scons_can_note_what_it_made(tiny):
    tiny.main('#include "v.h"')
    header(tiny.folder / "v.h", 1)
    fatal = shlex.quote(str(tiny.folder / "fatal"))
    killer = f'"$@" || exit; if rm {fatal}; then kill -9 $PPID; fi'
    tiny.launcher = [script(tiny.folder / "killer", killer)]
    assert tiny.build() == 1
    header(tiny.folder / "v.h", 2)
    write(tiny.folder / "fatal", "")
    with pytest.raises(DeployError):
        tiny.build()
    header(tiny.folder / "v.h", 1)
    assert (tiny.build(), tiny.compiled) == (1, [])


def test_truncated_products_and_cached_objects(tiny, tmp_path):
    tiny.main("#define VALUE 1")
    tiny.build()
    whole = {name: (tiny.work / name).read_bytes() for name in tiny.plan().products}
    cached = list((tmp_path / "cache/objects").glob("??/" + "?" * 32))
    assert len(cached) == 2
    for damaged in (["tiny"], ["tiny.map"], ["tiny.debug", "main.o", "other.o", *cached]):
        for name in damaged:
            os.truncate(tiny.work / name, 0)
        assert tiny.build() == 1
        assert {name: (tiny.work / name).read_bytes() for name in whole} == whole


def test_only_folders_with_a_toolchains_programs_count_on_the_path(tmp_path, monkeypatch):
    before = variables()
    monkeypatch.setenv("PATH", f"{tmp_path}:{tmp_path / 'absent'}:{os.environ['PATH']}")
    (tmp_path / "python").touch()
    assert variables() == before
    (tmp_path / "arm-linux-gnueabihf-ld.lld").touch()
    assert variables() != before
