"""Making real binaries to audit, with every compiler and linker that this machine has."""

import json
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest
from elftools.elf.elffile import ELFFile

from armnn_deploy.target.board import load_board
from armnn_deploy.target.zig import provide_compiler
from support.debian import unpacked
from support.tool import ROOT, deploy

MINIATURE = Path(__file__).parent / "miniature"
LINKERS = ("bfd", "gold", "lld", "mold")
TRIPLES = {
    "arm": "arm-linux-gnueabihf",
    "aarch64": "aarch64-linux-gnu",
    "x86_64": "x86_64-linux-gnu",
}
_ARMV7 = ("-march=armv7-a", "-mfpu=neon", "-mfloat-abi=hard")
_MUSL_BOARDS = {
    "arm": 'extends = "armv7-wandboard-musl"',
    "aarch64": 'extends = "aarch64-raspberrypi4"\ntoolchain = "zig"',
}

LISTER = """#include <armnn/BackendRegistry.hpp>
#include <armnn/IRuntime.hpp>
#include <cstdio>
int main(int count, char** plugin_folder) {
    armnn::IRuntime::CreationOptions options;
    options.m_DynamicBackendsPath = count > 1 ? plugin_folder[1] : "";
    auto runtime = armnn::IRuntime::Create(options);
    for (auto& id : armnn::BackendRegistryInstance().GetBackendIds()) std::puts(id.Get().c_str());
}"""


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def installed(program):
    return shutil.which(program) or pytest.fail(f"{program} is not installed")


def whole(*archives):
    return ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"]


@dataclass(frozen=True)
class Workshop:
    """A folder, a compiler and its flags."""

    folder: Path
    machine: str = "arm"
    flags: tuple = ("-O2",)
    compiler: Path | None = None

    def tool(self, name):
        return installed(f"{TRIPLES[self.machine]}-{name}")

    def library(self, name):
        found = call(self.compiler or self.tool("g++"), f"-print-file-name={name}")
        return Path(found.strip()).resolve()

    def compile(self, name, source, *flags):
        """`source` is a path, or C++ text."""
        if isinstance(source, str):
            (path := self.folder / f"{Path(name).stem}.cpp").write_text(source)
            source = path
        self._drive("-std=c++17", f"-I{MINIATURE}", "-c", source, "-o", name, *flags)
        return self.folder / name

    def archive(self, name, *objects, how="qcs"):
        (self.folder / name).unlink(missing_ok=True)
        call(self.tool("ar"), how, name, *objects, cwd=self.folder)
        return self.folder / name

    def link(self, name, *arguments, linker="bfd"):
        # GCC takes whatever is called `ld` in a -B folder, whichever linkers it has heard of.
        chosen = self.folder / linker
        if not chosen.exists():
            real = self.tool(f"ld.{linker}") if linker in LINKERS[:2] else installed(f"ld.{linker}")
            chosen.mkdir()
            (chosen / "ld").symlink_to(real)
        self._drive(f"-B{chosen}", "-o", name, *arguments)
        return self.folder / name

    def stripped(self, program):
        """A copy with no symbols, and with no map or debug file beside it."""
        (bare := self.folder / "stripped").mkdir(exist_ok=True)
        call(self.tool("strip"), "-o", bare / program.name, program)
        return bare / program.name

    def run(self, program, *arguments, sysroot=None):
        emulator = []
        if self.machine != platform.machine():
            root = sysroot or f"/usr/{TRIPLES[self.machine]}"
            cpu = ["-cpu", "cortex-a9"] if self.machine == "arm" else []
            emulator = [installed(f"qemu-{self.machine}"), *cpu, "-L", root]
        command = list(map(str, [*emulator, program, *arguments]))
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    def miniature(self):
        """Builds main.o, and libarmnn.a with CpuRef and an out-of-tree backend."""
        objects = [self.compile(f"{cpp.stem}.o", cpp) for cpp in sorted(MINIATURE.glob("*.cpp"))]
        self.archive("libarmnn.a", *(each for each in objects if each.name != "main.o"))
        return self

    def _drive(self, *arguments):
        call(self.compiler or self.tool("g++"), *self.flags, *arguments, cwd=self.folder)


def workshop_for(folder, machine, build):
    """`build` is flags for GCC, or starts with clang++, libc++ (Debian's) or musl (Zig's)."""
    first, *flags = build.split()
    if first == "musl":
        (board := folder / "musl.toml").write_text(_MUSL_BOARDS[machine])
        flags += _ARMV7 if machine == "arm" else ()
        return Workshop(folder, machine, tuple(flags), provide_compiler(load_board(str(board))))
    if first == "libc++":
        flags += _debians_libcxx(machine)
    elif first != "clang++":
        return Workshop(folder, machine, (first, *flags))
    return Workshop(folder, machine, (f"--target={TRIPLES[machine]}", *flags), installed("clang++"))


def _debians_libcxx(machine):
    names = ("libc++%s-14", "libc++abi%s-14")
    packages = [*(it % "1" for it in names), *(it % "" + "-dev" for it in names)]
    architecture = {"arm": "armhf", "aarch64": "arm64", "x86_64": "amd64"}[machine]
    root = unpacked("bookworm", architecture, *packages, "libunwind-14", "libunwind-14-dev")
    llvm = root / "usr/lib/llvm-14"
    folders = (f"-stdlib++-isystem{llvm}/include/c++/v1", f"-L{llvm}/lib", f"-Wl,-rpath,{llvm}/lib")
    return ["-stdlib=libc++", *folders, "-Qunused-arguments"]


def with_init_array(program, name, change):
    """A copy of a 32-bit program whose list of initialisers is `change(list)`."""
    with program.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(".init_array")
        start, old = section["sh_offset"], section.data()
    slots = change([int.from_bytes(old[at : at + 4], "little") for at in range(0, len(old), 4)])
    content = bytearray(program.read_bytes())
    content[start : start + len(old)] = b"".join(slot.to_bytes(4, "little") for slot in slots)
    (copy := program.with_name(name)).write_bytes(content)
    copy.chmod(0o755)
    return copy


def json_report(command, *arguments, expect=None):
    """What a command prints as JSON, held to its published schema and to its exit status."""
    done = deploy(command, *arguments, "--format", "json", expect=expect)
    report = json.loads(done.stdout or pytest.fail(done.stderr))
    schema = json.loads((ROOT / "docs" / "schemas" / f"{command}.schema.json").read_text())
    jsonschema.validate(report, schema)
    assert done.returncode == (0 if report["ok"] else 1)
    return report


def statuses(result):
    return {backend: state.status for backend, state in result.backends.items()}


def findings(result, rule):
    return [finding for finding in result.findings if finding.rule == rule]


def assert_audit_equals_run(result, listed):
    """`listed` is what the program itself says is registered."""
    found = statuses(result)
    assert "unknown" not in found.values(), result.backends
    assert {backend for backend in found if found[backend] == "registered"} == set(listed)
