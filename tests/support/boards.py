"""Board files that differ from the Wandboard's in a few keys."""

import json
import shlex
import tomllib

from support.tool import ROOT

WANDBOARD_FILE = ROOT / "toolchains" / "armv7-wandboard.toml"


def board_file(path, **changes):
    values = {**tomllib.loads(WANDBOARD_FILE.read_text()), **changes}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in values.items() if value is not None]
    path.write_text("".join(lines))
    return path


def extending(path, parent="armv7-wandboard", **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    values = {"extends": parent, **keys}
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items()))
    return path


def yocto_environment(*flags):
    """What an SDK's environment-setup script exports, around Debian's cross compiler."""
    tuning = " -mthumb -mfpu=neon -mfloat-abi=hard -mcpu=cortex-a9 " + shlex.join(flags)
    return {
        "CC": f"arm-linux-gnueabihf-gcc {tuning}",
        "CXX": f"arm-linux-gnueabihf-g++ {tuning}",
        "LD": "arm-linux-gnueabihf-ld",
        "AR": "arm-linux-gnueabihf-ar",
        "CXXFLAGS": " -O2 -pipe -g -feliminate-unused-debug-types ",
        "LDFLAGS": "-Wl,-O1 -Wl,--hash-style=gnu -Wl,--as-needed",
    }
