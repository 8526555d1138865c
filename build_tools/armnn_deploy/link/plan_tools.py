"""The programs that execute a plan."""

from armnn_deploy.link.compiler import flags_for_launcher
from armnn_deploy.link.plan import LinkPlan
from armnn_deploy.target.target import Target

LINKER_FOLDER = "linker/"
# A cross GCC looks for lld only under its own prefix, or where -B points. And it takes any real-ld
# in place of the linker that was asked for, and older Yocto SDKs have one.
LINKER_NAMES = ("ld.lld", "real-ld")


def plan_for(target: Target) -> LinkPlan:
    """One that has the tools, and nothing to do yet."""
    lld = str(target.binutil("ld.lld"))
    return LinkPlan(
        compiler=str(target.compiler),
        launcher=target.launcher,
        launcher_flags=() if target.is_clang else flags_for_launcher(target.launcher),
        archiver=str(target.binutil("ar")),
        objcopy=str(target.binutil("objcopy")),
        links={LINKER_FOLDER + name: lld for name in LINKER_NAMES},
    )
