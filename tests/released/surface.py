"""The calls whose reports are stored in v1/, their inputs, and what it means to match one."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from support.models import Net
from support.tool import deploy

HERE = Path(__file__).parent
V1 = HERE / "v1"
BOARD = "armv7-wandboard"
TARGET = f"--target {BOARD}"

# A board on this machine: `ssh` runs its command here, and `--wrapper` stands in for the CPU.
SSH = {"ARMNN_DEPLOY_SSH": "sh ./ssh.sh"}
HOST = "--host user@board.invalid --remote-dir {folder}/board --wrapper 'sh {folder}/%s'"
GOOD_BOARD, BAD_BOARD = HOST % "cpu.sh", HOST % "faulty-cpu.sh"

# By the name of the stored report: the call, and its exit status.
REPORTS = {
    "audit": (f"audit seven {TARGET} --require CpuRef", 1),
    "size": ("size seven", 0),
    "size-growth": ("size larger --baseline seven --max-growth 1", 1),
    "inspect": ("inspect dense.tflite", 0),
    "inspect-custom": ("inspect custom.tflite", 1),
    "inspect-open": ("inspect image.tflite", 1),
    "targets": ("targets", 0),
    "targets-every-key": ("targets --target every-key/board.toml", 0),
    "check-custom": (f"check custom.tflite {TARGET}", 1),
    "check-open": (f"check image.tflite {TARGET}", 1),
    "bench-custom": (f"bench custom.tflite {TARGET}", 1),
    "bench-open": (f"bench image.tflite {TARGET}", 1),
}
BUILT_REPORTS = {
    "check": (f"check dense.tflite {TARGET} --bundle whole.zip", 0),
    "check-fault": (
        f"check relu.tflite {TARGET} {BAD_BOARD} --backends CpuRef --bundle fault.zip",
        1,
    ),
    "bench": (f"bench dense.tflite {TARGET}", 0),
    "bench-host": (f"bench dense.tflite {TARGET} {GOOD_BOARD} --threads 2 --runs 3", 0),
}

# Keys whose value follows from the call alone. Of the others only the type is held.
MEANINGS = {
    *("schema_version", "ok", "file", "kind", "machine", "target", "model", "format", "verdict"),
    *("board", "emulated", "runs", "board_memory_bytes"),
}
MEANINGS_WITHIN = (
    *("backends.CpuRef.status", "baseline.file", "findings[].rule", "findings[].severity"),
    *("findings[].operator", "findings[].tensor", "inputs[].", "outputs[].name", "outputs[].type"),
    *("outputs[].shape", "operators[].index", "operators[].op", "reproducers[].operators"),
    *("boards[].name", "measurements[].kernels", "measurements[].threads"),
)


def tool(line, folder, expect=0, **env):
    words = [word.replace("{folder}", str(folder)) for word in shlex.split(line)]
    return deploy(*words, cwd=folder, env=SSH | env, expect=expect)


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def read_json(path):
    return json.loads(path.read_text())


def furnish(folder):
    """Fills a folder with the projects, models and programs that the calls name."""
    shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
    for project in ("doorbell", "every-key"):
        shutil.copytree(V1 / project, folder / project)
    for name, layers in {
        "dense": lambda net: net.dense(net.input(1, 16, name="x"), 8),
        "relu": lambda net: net.unary("RELU", net.input(1, 16, name="x")),
        "open": lambda net: net.dense(net.input(1, 16, name="x", shapeSignature=[-1, 16]), 8),
        "image": lambda net: net.unary(
            "RELU", net.input(1, 1, 1, 3, name="x", shapeSignature=[1, -1, -1, 3])
        ),
        "custom": lambda net: net.op("CUSTOM", [net.input(1, 4)], net.tensor((1, 4)), None, "Own"),
    }.items():
        net = Net("int8")
        (folder / f"{name}.tflite").write_bytes(net.finish(layers(net)))
    for name, size in (("seven", 1), ("larger", 9000)):
        (folder / f"{name}.cpp").write_text(
            f"char table[{size}] = {{6}};\nint main(int count, char**) {{ return *table + count; }}"
        )
        options = (f"{name}.cpp", "-o", name, f"-Wl,-Map={name}.map")
        call("arm-linux-gnueabihf-g++", *options, cwd=folder)
    return folder


def leaves(value, path=""):
    """Yields pairs such as ("findings[].rule", "crash"), for containers too."""
    yield path, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, f"{path}[]")


def lost_keys(released, now):
    """The keys that are gone, or have another type. What was null need only be there."""
    found = {(path, type(value)) for path, value in leaves(now)}
    found |= {(path, float) for path, kind in found if kind is int}
    found |= {(path, type(None)) for path, _ in found}
    return {(path, type(value)) for path, value in leaves(released)} - found


def assert_matches_stored(name, now):
    released = read_json(V1 / "reports" / f"{name}.json")
    assert not lost_keys(released, now)
    # Notes and warnings may follow from the host's compiler.
    released["findings"] = [it for it in released["findings"] if it["severity"] == "error"]
    found = list(leaves(now))
    held = [it for it in leaves(released) if it[0] in MEANINGS or it[0].startswith(MEANINGS_WITHIN)]
    assert not [it for it in held if it[1] is not None and it not in found]
