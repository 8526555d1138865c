"""The CPU time of a first build: upstream's stock builds against ours, in one run.

.venv/bin/python bench/cold_build.py      (about 20 minutes on two cores)
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import common
from armnn_deploy.base import process
from armnn_deploy.base.jobs import parallel_jobs
from armnn_deploy.libraries.library_cache import LibraryCache

BOARD = "armv7-wandboard"
TOOLS = "arm-linux-gnueabihf-"
STOCK_FLAGS = "-fPIC -ffunction-sections -fdata-sections -w"
REPEATS = 7


def run(*command: str | Path, cwd: Path | None = None, **env: str) -> None:
    process.run(command, cwd=cwd, env=env).require()


@contextmanager
def timed(label: str, used: dict[str, float]) -> Iterator[None]:
    cpu, wall = common.cpu_seconds(), time.monotonic()
    yield
    used[label] = common.cpu_seconds() - cpu
    print(f"{label}: {used[label]:,.0f} CPU s, {time.monotonic() - wall:,.0f} s", flush=True)


def build_stock(sources: Path) -> None:
    acl, armnn, flatbuffers, tensorflow = (
        next(sources.glob(f"{name}-*"))
        for name in ("arm-compute-library", "armnn", "flatbuffers", "tensorflow")
    )
    jobs = f"-j{parallel_jobs()}"
    acl_archive = "build/libarm_compute-static.a"
    acl_options = ["arch=armv7a", "neon=1", "opencl=0", "examples=0", "Werror=0"]
    scons = [*process.python_tool("SCons"), jobs, f"extra_cxx_flags={STOCK_FLAGS}"]
    run(*scons, *acl_options, acl_archive, cwd=acl)

    schema = tensorflow / "tensorflow/lite/schema"
    on = ("EXECUTE_NETWORK_STATIC", "BUILD_TF_LITE_PARSER", "ARMCOMPUTENEON")
    off = ("BUILD_TIMELINE_DECODER", "BUILD_BASE_PIPE_SERVER", "BUILD_UNIT_TESTS", "USE_CCACHE")
    options = {
        **dict.fromkeys(on, "ON"),
        **dict.fromkeys((*off, "BUILD_GATORD_MOCK"), "OFF"),
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "armv7",
        "CMAKE_C_COMPILER": f"{TOOLS}gcc",
        "CMAKE_CXX_COMPILER": f"{TOOLS}g++",
        "CMAKE_CXX_FLAGS": STOCK_FLAGS,
        "ARMCOMPUTE_ROOT": acl,
        "ARMCOMPUTE_LIBRARIES": acl / acl_archive,
        "FLATBUFFERS_INCLUDE_PATH": flatbuffers / "include",
        "FLATBUFFERS_LIBRARY": "flatbuffers",  # only archives are made, so it is never opened
        "TF_LITE_SCHEMA_INCLUDE_PATH": schema,
        "TfLite_INCLUDE_DIR": tensorflow,
        "TfLite_Schema_INCLUDE_PATH": schema,
    }
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    run("cmake", "-S", armnn, "-B", armnn / "build", "-GNinja", *definitions)
    run("ninja", "-C", armnn / "build", jobs)


def main() -> None:
    cache = LibraryCache()
    cpu_seconds: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for archive in cache.fetch():
            shutil.unpack_archive(archive, scratch)
        with timed("stock libraries", cpu_seconds):
            build_stock(scratch)

        home = scratch / "cache"
        command = [sys.executable, "-m", "armnn_deploy", "build", "--target", BOARD]
        command += ["--sources", str(cache.sources)]
        with timed("armnn-deploy build", cpu_seconds):
            run(*command, cwd=scratch, ARMNN_DEPLOY_HOME=str(home))
        stock, ours = cpu_seconds.values()
        print(f"ratio: {ours / stock:.0%}")
        print(f"cache: {process.run(['du', '-sm', home]).stdout.split()[0]} MB")

        repeats = []
        for _ in range(REPEATS):
            start = time.monotonic()
            run(*command, cwd=scratch, ARMNN_DEPLOY_HOME=str(home))
            repeats.append(time.monotonic() - start)
        print(f"repeat with nothing changed: median {sorted(repeats)[REPEATS // 2]:.2f} s")


if __name__ == "__main__":
    main()
