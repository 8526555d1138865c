"""Where the tool's own data and the user's cache are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries the templates, boards, kernels and runtime inside the package.
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]

# All that makes up this version of the tool.
TOOL_FILES = (
    PACKAGE,
    *(DATA / name for name in ("SConstruct", "kernels", "runtime", "templates")),
)


def cache_home() -> Path:
    named = os.environ.get("ARMNN_DEPLOY_HOME")
    return Path(named).resolve() if named else platformdirs.user_cache_path("armnn-deploy")
