"""A hook that Conan runs before each recipe's build: it keeps the cache's paths out of the code.

A profile cannot do that, because Conan names each folder at random.
"""

import re
from pathlib import Path
from typing import Any


def pre_generate(conanfile: Any) -> None:
    folders = {it.package_folder: it.ref.name for it in conanfile.dependencies.host.values()}
    folders |= dict.fromkeys((conanfile.build_folder, conanfile.source_folder), conanfile.name)
    for folder, name in folders.items():
        # Each build system wants other characters quoted in a way of its own.
        if folder and name and re.fullmatch(r"[\w/.+-]+", folder):
            for flags in ("tools.build:cflags", "tools.build:cxxflags"):
                conanfile.conf.append(flags, f"-ffile-prefix-map={Path(folder)}={name}")
