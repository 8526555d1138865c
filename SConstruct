"""Executes the link plan in `plan.json`, and decides nothing itself.

`armnn-deploy build` writes the plan into a work folder and runs `scons -f SConstruct` there.
`inputs.json` has each object's signature, and the arguments of each link.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from SCons.CacheDir import CacheDir
from SCons.Script import ARGUMENTS, DefaultEnvironment, Environment, Literal

sys.path.insert(0, ARGUMENTS["tool"])

from armnn_deploy.base.files import sha256_of, write_atomically
from armnn_deploy.base.snapshot import Snapshot
from armnn_deploy.link.exception_tables import tie_exception_tables
from armnn_deploy.link.freshness.foreseen import is_as_foreseen

work, objects = Path.cwd(), Path(ARGUMENTS["objects"])
plan = json.loads(Path("plan.json").read_text())
inputs = json.loads(Path("inputs.json").read_text())


def verbatim(words):
    """SCons would expand `$NAME` in a user's path or flag, and put quotes around spaces."""
    return [Literal(word) for word in words]


def without_shell(_shell, _escape, _name, command, variables):
    return subprocess.call(command, env=variables)


def doubt_about(name):
    """This file exists if a launcher may have kept a wrong object for these contents."""
    return objects / "doubted" / inputs[name]["contents"]


class CheckedCache(CacheDir):
    """Takes no object whose inputs changed under the compiler, and gives none that is damaged."""

    def push(self, node):
        name, snapshot = str(node), Snapshot(**inputs[str(node)]["snapshot"])
        if is_as_foreseen(work, name, snapshot):
            write_atomically(Path(f"{self.cachepath(node)[1]}.sha256"), sha256_of(Path(name)))
            super().push(node)
        elif snapshot.is_sure:
            write_atomically(doubt_about(name), "")

    def retrieve(self, node):
        kept = Path(self.cachepath(node)[1])
        try:
            if Path(f"{kept}.sha256").read_bytes() == sha256_of(kept).encode():
                return super().retrieve(node)
        except FileNotFoundError:
            pass
        kept.unlink(missing_ok=True)
        return False


DefaultEnvironment(tools=[])
env = Environment(
    tools=[],
    SCANNERS=[],  # the compiler has been asked instead
    # What a linker reads back from its temporary files must not count as an input.
    ENV={**os.environ, "TMPDIR": str(work / ".tmp")},
    ESCAPE=str,
    SPAWN=without_shell,
    CXX=verbatim([*plan["launcher"], plan["compiler"], *plan["launcher_flags"]]),
    LINK=verbatim([plan["compiler"]]),
    AR=verbatim([plan["archiver"]]),
    OBJCOPY=verbatim([plan["objcopy"]]),
    HERE=verbatim([f"-ffile-prefix-map={work}=."]),
)
env.CacheDir(str(objects), CheckedCache)


def node(path):
    return env.fs.File(path)


def step(targets, sources, commands, **words):
    """A step that is quick to repeat and large to keep, so it stays out of the object cache."""
    variables = {name: verbatim(value) for name, value in words.items()}
    nodes = env.Command(list(map(node, targets)), list(map(node, sources)), commands, **variables)
    env.NoCache(nodes)
    return nodes


def flags_of(unit):
    return [*unit["flags"], *(f"-I{folder}" for folder in unit["include_dirs"])]


def for_launcher(name):
    """ccache and sccache miss a header that shadows another, and a new assembler. Tell them."""
    contents = f"{name}.contents"
    write_atomically(Path(contents), inputs[name]["contents"])
    variables = dict(os.environ)
    for key in ("CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"):
        variables[key] = ":".join(filter(None, [os.environ.get(key), contents]))
    if doubt_about(name).exists():
        variables |= {"CCACHE_RECACHE": "1", "SCCACHE_RECACHE": "1"}
    return variables


for unit in plan["compilations"]:
    name = unit["object"]
    compiled = env.Command(
        node(name),
        node(unit["source"]),
        # `$( $)` keeps the work folder out of the signature, so that all folders share objects.
        "$CXX -o $TARGET -c $FLAGS $( $HERE $) -MD -MF ${TARGET}.d $SOURCE",
        FLAGS=verbatim(flags_of(unit)),
        ENV=for_launcher(name),
    )
    env.Depends(compiled, env.Value(inputs[name]["signature"]))

for merged in plan["merged_objects"]:
    step(
        [merged["path"]],
        merged["parts"],
        "$LINK -r -nostdlib -o $TARGET -Wl,--whole-archive $SOURCES",
    )

for archive in plan["archives"]:
    step([archive["path"]], archive["objects"], "$AR rcsD $TARGET $SOURCES")

for archive in plan["edited_archives"]:
    sources, options = [archive["original"]], []
    if archive["weakened_symbols"]:
        sources.append(archive["weakened_symbols"])
        options.append(f"--weaken-symbols={archive['weakened_symbols']}")
    commands = ["$OBJCOPY -D $OPTIONS $SOURCE $TARGET"]
    if archive["ties_exception_tables"]:
        commands.append(lambda target, **_: tie_exception_tables(Path(str(target[0]))))
    if archive["without_members"]:
        commands.append("$AR dsD $TARGET $MEMBERS")
    step([archive["path"]], sources, commands, OPTIONS=options, MEMBERS=archive["without_members"])

for binary in plan["binaries"]:
    name = binary["name"]
    listing = [f"-Wl,--dependency-file={name}.debug.d"] if inputs[name]["lists"] else []
    # One flat list: SCons would merge repeated --whole-archive pairs that it found in LINKFLAGS.
    step(
        [f"{name}.debug", f"{name}.map"],
        [*inputs[name]["files"], *binary["also_reads"]],
        "$LINK -o $TARGET -Wl,-Map=${TARGETS[1]} $WORDS",
        WORDS=[*inputs[name]["words"], *listing],
    )
    options = ["--strip-all", "-R", ".comment"] if binary["is_stripped"] else []
    step([name], [f"{name}.debug"], "$OBJCOPY $OPTIONS $SOURCE $TARGET", OPTIONS=options)


def list_commands(target, source, env):
    """SCons' own tool joins the words of a command without quoting them."""
    entries = [
        {
            "directory": str(work),
            "file": unit["source"],
            "arguments": [
                plan["compiler"],
                *flags_of(unit),
                *("-c", unit["source"], "-o", unit["object"]),
            ],
        }
        for unit in plan["compilations"]
    ]
    Path(target[0].abspath).write_text(json.dumps(entries, indent=1))


env.NoCache(env.Command("compile_commands.json", "plan.json", list_commands))

# Progress in Ninja's form. The first line of each step counts; the command goes to the log.
total = sum(
    len(plan[it]) for it in ("compilations", "merged_objects", "archives", "edited_archives")
)
total += 2 * len(plan["binaries"]) + 1
done = itertools.count(1)
env["PRINT_CMD_LINE_FUNC"] = lambda line, *_: sys.stdout.write(
    f"[{min(next(done), total)}/{total}] {line}\n"
)
