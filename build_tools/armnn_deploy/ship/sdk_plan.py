"""Arm NN for a user's own build system: one archive, and one symbol that keeps its registrars.

Build systems reorder, merge and repeat linker arguments, which breaks --whole-archive and groups.
A linker rescans a single archive by itself, and -u means the same anywhere and any number of times.
"""

from dataclasses import dataclass, replace

from armnn_deploy.base.templates import render
from armnn_deploy.link.plan import Argument, Binary, LinkPlan
from armnn_deploy.link.pthread import PTHREAD_CURE
from armnn_deploy.target.target import Toolchain

ARCHIVE = "lib/libarmnn.a"

_ANCHOR = "armnn_deploy_keep"
_ANCHOR_SOURCE = "generated/keep.cpp"
_FORCE = "-Wl,-u,"


@dataclass(frozen=True)
class SdkPlan:
    plan: LinkPlan
    """Makes the parts, and links nothing."""
    parts: tuple[str, ...]
    """The objects and archives whose members make up the SDK's archive."""
    trial: LinkPlan
    """Links the runner against that archive, as a user would."""


def link_options(toolchain: Toolchain) -> tuple[str, ...]:
    """What a link needs beside the archive. Each is one word, which can stand anywhere."""
    cure = ",".join(("-Wl", *(word.removeprefix("-Wl,") for word in PTHREAD_CURE)))
    return (
        f"{_FORCE}{_ANCHOR}",
        # Pruned code is dropped by this, and may refer to what is no longer there.
        "-Wl,--gc-sections",
        # Exported, it could not be dropped, and a second copy would register in our registry.
        "-Wl,--exclude-libs,libarmnn.a",
        "-pthread",
        *([cure] if toolchain.glibc < (2, 34) else []),
    )


def plan_sdk(runner_plan: LinkPlan, toolchain: Toolchain) -> SdkPlan:
    """All that the plan links with the runner's own objects goes into the SDK."""
    runner = runner_plan.binaries[0]
    words = [word for argument in runner.arguments for word in argument.words]
    generated = [unit for unit in runner_plan.compilations if unit.source in runner_plan.generated]
    objects = [unit.object for unit in generated]
    of_stubs = {each.path for each in runner_plan.archives if set(each.objects) <= set(objects)}

    # Nothing refers to a generated object, so each gets a symbol that the anchor asks for.
    marks = {unit.source: f"{_ANCHOR}_{number}" for number, unit in enumerate(generated)}
    forced = [word.removeprefix(_FORCE) for word in words if word.startswith(_FORCE)]
    sources = {
        name: runner_plan.generated[name] + render("sdk/keep.cpp.j2", symbol=mark, wanted=())
        for name, mark in marks.items()
    }
    wanted = [*marks.values(), *forced]
    sources[_ANCHOR_SOURCE] = render("sdk/keep.cpp.j2", symbol=_ANCHOR, wanted=wanted)
    anchor = replace(generated[0], source=_ANCHOR_SOURCE, object=f"obj/{_ANCHOR_SOURCE}.o")
    plan = replace(
        runner_plan,
        generated=runner_plan.generated | sources,
        compilations=(*runner_plan.compilations, anchor),
        binaries=(),
    )

    archives = [word for word in words if word.endswith(".a") and word not in of_stubs]
    own = [word for word in words if word.endswith(".o") and word not in objects]
    arguments = (
        Argument((*toolchain.flags, "-static", *own), "the runner"),
        Argument((ARCHIVE, *link_options(toolchain)), "the SDK"),
    )
    trial = replace(plan, binaries=(Binary(runner.name, arguments),))
    return SdkPlan(plan, (anchor.object, *objects, *archives), trial)
