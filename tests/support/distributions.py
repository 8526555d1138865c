"""Stand-ins for Buildroot and Yocto, around their real tools: Kconfig, Make and BitBake."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.locations import cache_home
from support.binaries import installed
from support.tool import WANDBOARD, deploy, run

STAND_INS = Path(__file__).with_name("stand_ins")

WANDBOARD_CONFIG = (
    *("BR2_arm", "BR2_ARM_CPU_HAS_NEON", "BR2_ARM_EABIHF", "BR2_USE_MMU"),
    *("BR2_TOOLCHAIN_USES_GLIBC", "BR2_INSTALL_LIBSTDCPP", "BR2_TOOLCHAIN_GCC_AT_LEAST_10"),
    *("BR2_HOST_GCC_AT_LEAST_8", "BR2_PACKAGE_HOST_QEMU_USER_ARCH_SUPPORTS"),
)
_OTHER_SYMBOLS = (
    *("BR2_aarch64", "BR2_ARM_CPU_HAS_VFPV4", "BR2_ARM_EABI", "BR2_TOOLCHAIN_USES_MUSL"),
    *("BR2_STATIC_LIBS", "BR2_PACKAGE_HOST_QEMU", "BR2_PACKAGE_HOST_QEMU_LINUX_USER_MODE"),
)
# A task of Yocto's sees few of the machine's programs. These are among them, or are its DEPENDS.
_TOOLS_OF_A_TASK = (
    "ar as bzip2 cat chmod cp dirname env gzip install ld ln ls mkdir mv rm readlink sed sh tar "
    "uname xz cmake ninja ld.lld qemu-arm arm-linux-gnueabihf-g++ arm-linux-gnueabihf-gcc"
)
_TOOL_PACKAGES = ("bitbake-setup==2.19.0", "oelint-adv==9.11.2")


def tool_packages():
    """BitBake's library comes in its makers' bitbake-setup. Neither goes into our environment."""
    name = "-".join([*_TOOL_PACKAGES, sys.implementation.cache_tag])
    folder = cache_home() / "test-packages" / name
    if not (folder / "bb").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--target", folder, *_TOOL_PACKAGES], check=True)
    return folder


def _sysroot(folder):
    """Debian's cross compiler brings its own headers. QEMU needs the libraries."""
    (folder / "usr").mkdir(parents=True)
    (folder / "lib").symlink_to("/usr/arm-linux-gnueabihf/lib")
    (folder / "usr/arm-linux-gnueabihf").symlink_to("/usr/arm-linux-gnueabihf")


def lend_libraries(home, tree, cxx):
    """Puts the Wandboard's libraries into `home` as if `cxx` had built them, which spares that."""
    ours, theirs = (
        re.search("[0-9a-f]{16}", deploy("cache", "key", "--target", it, env={"CXX": cxx}).stdout)[
            0
        ]
        for it in (WANDBOARD, tree / "board.toml")
    )
    libraries = json.loads((cache_home() / f"libraries/{ours}.json").read_text())
    for package in libraries["packages"]:
        package["folder"] = str(home / Path(package["folder"]).relative_to(cache_home()))
    (home / "libraries").mkdir(parents=True)
    (home / f"libraries/{theirs}.json").write_text(json.dumps(libraries))
    (home / "conan").symlink_to(cache_home() / "conan")


@dataclass
class Buildroot:
    external: Path
    out: Path

    def configure(self, *symbols):
        """Asks Kconfig for these, and returns the settings that it allows."""
        self.out.mkdir(parents=True, exist_ok=True)
        name = re.match(r"name: (\w+)\n", (self.external / "external.desc").read_text())[1]
        known = (*WANDBOARD_CONFIG, *_OTHER_SYMBOLS)
        (self.out / "Config.in").write_text(
            "".join(f'config {it}\n\tbool "{it}"\n' for it in known)
            + f'config BR2_EXTERNAL_{name}_PATH\n\tstring\n\tdefault "{self.external}"\n'
            + f'source "{self.external}/Config.in"\n'
        )
        (self.out / ".config").write_text("".join(f"{it}=y\n" for it in symbols))
        said = run(
            installed("kconfig-conf"), "--olddefconfig", "Config.in", cwd=self.out, CONFIG_=""
        )
        assert "warning" not in said, said
        return dict(re.findall(r"^(\w+)=(.*)", (self.out / ".config").read_text(), re.M))

    def add_toolchain(self):
        _sysroot(self.out / "host/sysroot")
        (self.out / "host/bin").mkdir()
        shutil.copy(
            STAND_INS / "wrapper.sh", self.out / "host/bin/arm-buildroot-linux-gnueabihf-g++"
        )

    def make(self, *arguments, offline=False, expect=0):
        command = ["make", "-s", "-f", STAND_INS / "buildroot.mk", f"EXTERNAL={self.external}"]
        command += [f"O={self.out}", f"PRIMARY_SITE={cache_home() / 'sources'}", *arguments]
        unshare = ["unshare", "--net", "--map-root-user"] if offline else []
        return run(*unshare, *command, cwd=self.out, expect=expect, PYTHONPATH="")

    def value(self, variable):
        return self.make(f"print-{variable}").strip()


@dataclass
class Yocto:
    layer: Path
    out: Path
    series: str = "scarthgap"

    def configure(self, *lines):
        (self.out / "conf").mkdir(parents=True, exist_ok=True)
        layers = f'BBPATH = "${{TOPDIR}}"\nBBLAYERS = "{STAND_INS / "core"} {self.layer}"\n'
        (self.out / "conf/bblayers.conf").write_text(layers)
        mirror = f'PREMIRRORS = "https?://.*/.* file://{cache_home() / "sources"}/"'
        (self.out / "conf/local.conf").write_text("\n".join([mirror, *lines, ""]))

    def add_toolchain(self):
        _sysroot(self.out / "tmp/recipe-sysroot")
        (self.out / "tmp/hosttools").mkdir()
        for name in _TOOLS_OF_A_TASK.split():
            (self.out / "tmp/hosttools" / name).symlink_to(installed(name))

    def bitbake(self, *words, expect=0):
        """BitBake lets little of the environment through to a task."""
        variables = {"PYTHONPATH": tool_packages(), "SERIES": self.series, "LC_ALL": "C.UTF-8"}
        variables |= {"PATH": os.environ["PATH"], "HOME": self.out}
        command = ["env", "-i", *(f"{key}={it}" for key, it in variables.items()), sys.executable]
        return run(*command, STAND_INS / "run_bitbake.py", *words, cwd=self.out, expect=expect)
