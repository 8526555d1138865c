"""Board files that differ from the Wandboard's in a few keys."""

import json
import tomllib

from support.tool import ROOT

WANDBOARD_FILE = ROOT / "toolchains" / "armv7-wandboard.toml"


def board_file(path, **changes):
    values = {**tomllib.loads(WANDBOARD_FILE.read_text()), **changes}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in values.items() if value is not None]
    path.write_text("".join(lines))
    return path
