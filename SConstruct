"""Executes the link plan in `plan.json`, and decides nothing itself.

`armnn-deploy build` writes the plan into a work folder and runs `scons -f SConstruct` there.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from SCons.Node.FS import File
from SCons.Script import ARGUMENTS, CacheDir, DefaultEnvironment, Environment, Literal

plan = json.loads(Path("plan.json").read_text())


def verbatim(words):
    """SCons would expand `$NAME` in a user's path or flag, and put quotes around spaces."""
    return [Literal(word) for word in words]


def without_shell(_shell, _escape, _name, command, variables):
    return subprocess.call(command, env=variables)


DefaultEnvironment(tools=[])
env = Environment(
    tools=["g++", "ar"],
    ENV=dict(os.environ),
    ESCAPE=str,
    SPAWN=without_shell,
    CXX=verbatim([*plan["launcher"], plan["compiler"], *plan["launcher_flags"]]),
    LINK=verbatim([plan["compiler"]]),
    AR=verbatim([plan["archiver"]]),
    OBJCOPY=verbatim([plan["objcopy"]]),
    # `$( $)` keeps the work folder out of the signature, so that all folders share objects.
    CCFLAGS=["$(", *verbatim([f"-ffile-prefix-map={Path.cwd()}=."]), "$)"],
)
CacheDir(ARGUMENTS["objects"])
# C goes through the same driver: the plan's flags name the language.
env["BUILDERS"]["Object"].add_action(".c", "$CXXCOM")


def node(path):
    return env.fs.File(path)


def step(targets, sources, commands, **words):
    """A step that is quick to repeat and large to keep, so it stays out of the object cache."""
    variables = {name: verbatim(value) for name, value in words.items()}
    nodes = env.Command(list(map(node, targets)), list(map(node, sources)), commands, **variables)
    env.NoCache(nodes)
    return nodes


objects = [
    env.Object(
        node(unit["object"]),
        node(unit["source"]),
        CXXFLAGS=verbatim(unit["flags"]),
        # The first is for the scanner. SCons' own -I would mangle a space or a `$`.
        CPPPATH=[env.fs.Dir(folder) for folder in unit["include_dirs"]],
        _CPPINCFLAGS=["$(", *verbatim(f"-I{folder}" for folder in unit["include_dirs"]), "$)"],
    )[0]
    for unit in plan["compilations"]
]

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
    if archive["without_members"]:
        commands.append("$AR dsD $TARGET $MEMBERS")
    step([archive["path"]], sources, commands, OPTIONS=options, MEMBERS=archive["without_members"])

linked_files = []
for binary in plan["binaries"]:
    name = binary["name"]
    # One flat list: SCons would merge repeated --whole-archive pairs that it found in LINKFLAGS.
    words = [word for argument in binary["arguments"] for word in argument["words"]]
    files = [word for word in words if word.endswith((".o", ".a", ".so")) and word[0] != "-"]
    linked_files += map(node, files)
    step(
        [f"{name}.debug", f"{name}.map"],
        [*files, *binary["also_reads"]],
        "$LINK -o $TARGET -Wl,-Map=${TARGETS[1]} $WORDS",
        WORDS=words,
    )
    step([name], [f"{name}.debug"], "$OBJCOPY --strip-all -R .comment $SOURCE $TARGET")


def list_inputs(target, source, env):
    """What the build read from outside, so that a repeat can be answered without SCons."""
    read = [*linked_files, *(child for each in source for child in each.children())]
    paths = {each.abspath for each in read if isinstance(each, File) and not each.has_builder()}
    Path(target[0].abspath).write_text(json.dumps(sorted(paths)))


def list_commands(target, source, env):
    """SCons' own tool joins the words of a command without quoting them."""
    entries = [
        {
            "directory": str(Path.cwd()),
            "file": unit["source"],
            "arguments": [
                plan["compiler"],
                *unit["flags"],
                *(f"-I{folder}" for folder in unit["include_dirs"]),
                *("-c", unit["source"], "-o", unit["object"]),
            ],
        }
        for unit in plan["compilations"]
    ]
    Path(target[0].abspath).write_text(json.dumps(entries, indent=1))


env.AlwaysBuild(env.NoCache(env.Command("inputs.json", objects, list_inputs)))
env.NoCache(env.Command("compile_commands.json", "plan.json", list_commands))

# Progress in Ninja's form. The first line of each step counts; the command goes to the log.
total = len(objects) + sum(
    len(plan[it]) for it in ("merged_objects", "archives", "edited_archives")
)
total += 2 * len(plan["binaries"]) + 2
done = itertools.count(1)
env["PRINT_CMD_LINE_FUNC"] = lambda line, *_: sys.stdout.write(
    f"[{min(next(done), total)}/{total}] {line}\n"
)
