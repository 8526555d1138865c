"""The first code to run in a program that needs more than Armv8.0: it explains a lesser CPU."""

from armnn_deploy.base.templates import literal, render
from armnn_deploy.elf.notes import NEEDS_OWNER
from armnn_deploy.target.extensions import EXTENSIONS, described
from armnn_deploy.target.target import Target

CPU_CHECK = "generated/cpu_check.cpp"
FOR_ANY_CPU = "-march=armv8-a"


def cpu_check(target: Target, *, may_join_a_library: bool) -> str:
    names = target.needed_extensions
    return render(
        "cpu_check.cpp.j2",
        needs=[(*EXTENSIONS[name].hwcap, described(name)) for name in names],
        # Only a program may have the first, which precedes its libraries' constructors too.
        section=".init_array.00001" if may_join_a_library else ".preinit_array",
        owner=literal(literal(NEEDS_OWNER)),
        text=literal(literal(" ".join(names))),
    )
