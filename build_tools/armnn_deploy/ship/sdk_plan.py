"""Arm NN for a user's own build system: one archive, and one symbol that keeps its registrars.

Build systems reorder, merge and repeat linker arguments, which breaks --whole-archive and groups.
A linker rescans a single archive by itself, and -u means the same anywhere and any number of times.
"""

from dataclasses import dataclass, replace

from armnn_deploy.base.templates import render
from armnn_deploy.link.linker import OWN_REGISTRARS, STUBS
from armnn_deploy.link.plan import Argument, Binary, LinkPlan, MergedObject
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.pthread import cure_for
from armnn_deploy.target.target import Target

ARCHIVE = "lib/libarmnn.a"
SHARED_LIBRARY = "libtensorflowlite_c.so"
"""The name that TFLite's bindings look for. A libarmnn.so would also take over -larmnn."""
KEEP_PRIVATE = "-Wl,--exclude-libs,libarmnn.a"

_ANCHOR = "armnn_deploy_keep"
_ANCHOR_SOURCE = "generated/keep.cpp"
_KEPT = "obj/armnn_deploy.o"
_FORCE = "-Wl,-u,"


@dataclass(frozen=True)
class SdkPlan:
    plan: LinkPlan
    """Makes the parts, and links nothing."""
    parts: tuple[str, ...]
    """The objects and archives whose members make up the SDK's archive."""
    trial: LinkPlan
    """Links the runner against that archive, as a user would."""


def link_options(target: Target) -> tuple[str, ...]:
    """What a link needs beside the archive. Each is one word, which can stand anywhere."""
    cure = [word.removeprefix("-Wl,") for word in cure_for(target)]
    return (
        f"{_FORCE}{_ANCHOR}",
        # Pruned code is dropped by this, and may refer to what is no longer there.
        "-Wl,--gc-sections",
        # Exported, it could not be dropped, and a second copy would register in our registry.
        KEEP_PRIVATE,
        "-pthread",
        *([",".join(["-Wl", *cure])] if cure else []),
        *(["-ldl"] if target.has_weak_threads else []),
        *target.link_flags,
    )


def plan_sdk(runner_plan: LinkPlan, planner: Planner) -> SdkPlan:
    """All that the plan links with the runner's own objects goes into the SDK."""
    runner = runner_plan.binaries[0]
    words = [word for argument in runner.arguments for word in argument.words]
    generated = [unit for unit in runner_plan.compilations if unit.source in runner_plan.generated]
    objects = [unit.object for unit in generated]

    # Nothing refers to these, so they become one object with the anchor, which -u asks for.
    forced = [word.removeprefix(_FORCE) for word in words if word.startswith(_FORCE)]
    source = render("sdk/keep.cpp.j2", symbol=_ANCHOR, wanted=forced)
    anchor = replace(generated[0], source=_ANCHOR_SOURCE, object=f"obj/{_ANCHOR_SOURCE}.o")
    registrars = [word for word in words if word == OWN_REGISTRARS]
    plan = replace(
        runner_plan,
        generated=runner_plan.generated | {_ANCHOR_SOURCE: source},
        compilations=(*runner_plan.compilations, anchor),
        merged_objects=(MergedObject(_KEPT, (anchor.object, *objects, *registrars)),),
        binaries=(),
    )

    archives = [it for it in words if it.endswith(".a") and it not in (STUBS, OWN_REGISTRARS)]
    own = [word for word in words if word.endswith(".o") and word not in objects]
    target, static = planner.target, ["-static"] if planner.is_static else []
    arguments = (
        Argument((*target.flags, *static, *own), "the runner"),
        Argument((ARCHIVE, *link_options(target)), "the SDK"),
    )
    trial = replace(plan, binaries=(Binary(runner.name, arguments),))
    return SdkPlan(plan, (_KEPT, *archives), trial)
