"""A program of a few lines, built by the real SConstruct and the real cross compiler."""

import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.link.plan import Argument, Binary, Compilation, LinkPlan
from armnn_deploy.link.scons import execute
from support.tool import emulate

PREFIX = "arm-linux-gnueabihf-"
LLD = ("-Blinker/", "-fuse-ld=lld")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")
    return path


def script(path, text):
    write(path, f"#!/bin/sh\n{text}").chmod(0o755)
    return path


def library(path, value, *, thin=False):
    """An archive whose `value()` returns that number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    member = path.with_suffix(".o")
    source = f"int value(void) {{ return {value}; }}".encode()
    subprocess.run(
        [f"{PREFIX}gcc", "-fPIC", "-xc", "-c", "-", "-o", member], input=source, check=True
    )
    if not (thin and path.exists()):
        subprocess.run([f"{PREFIX}ar", "rcT" if thin else "rc", path, member], check=True)
    return path


@dataclass
class Tiny:
    """It exits with `VALUE`. A second source, which includes nothing, must be left alone."""

    folder: Path
    work: Path
    flags: tuple = ()
    link_flags: tuple = ()
    linker: tuple = LLD
    launcher: tuple = ()

    def main(self, *lines):
        write(self.folder / "other.cpp", "int other;")
        write(self.folder / "main.cpp", "\n".join([*lines, "int main() { return VALUE; }"]))

    def plan(self):
        words = (*self.linker, "-static", "main.o", "other.o", *map(str, self.link_flags))
        return LinkPlan(
            compiler=f"{PREFIX}g++",
            launcher=tuple(map(str, self.launcher)),
            archiver=f"{PREFIX}ar",
            objcopy=f"{PREFIX}objcopy",
            links={"linker/ld.lld": shutil.which("ld.lld")},
            compilations=tuple(
                Compilation(str(self.folder / f"{name}.cpp"), f"{name}.o", flags, ())
                for name, flags in [("main", tuple(map(str, self.flags))), ("other", ())]
            ),
            binaries=(Binary("tiny", (Argument(words, ""),)),),
        )

    def build(self, **changes):
        """Returns the program's exit status."""
        self.inputs = execute(replace(self.plan(), **changes), self.work, "tiny")
        return emulate(self.work / "tiny").returncode

    def elsewhere(self):
        return replace(self, work=self.work.with_name("other work"))

    @property
    def log(self):
        return (self.work / "build.log").read_text()

    @property
    def compiled(self):
        return sorted(re.findall(r"-o (\w+)\.o -c", self.log))
