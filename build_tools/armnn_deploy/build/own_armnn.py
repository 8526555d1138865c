"""Planning a link against the archives that --armnn-root names."""

from dataclasses import replace
from pathlib import Path

from armnn_deploy.audit.cpu_rules import cpu_mismatch
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.model_table import render_model_table
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.elf.archive import archive_of
from armnn_deploy.elf.linked import Companions
from armnn_deploy.libraries.own_archives import find_own_armnn
from armnn_deploy.link.link_fix import plan_mend
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.scons import execute
from armnn_deploy.target.application import Application, bundled_probe, bundled_runner
from armnn_deploy.target.backends import Backend
from armnn_deploy.target.board import Board
from armnn_deploy.target.target import Toolchain

_REGISTRARS = "lib/libown_registrars.a"
_WHAT_THE_RUNNER_NEEDS = "Arm NN 23.05 or later, with libarmnnTfLiteParser.a and its header"


def own_planner(request: BuildRequest, toolchain: Toolchain, work: Path) -> Planner:
    if request.choices.shared:
        raise InputError("--armnn-root makes static programs only", "Leave out --shared.")
    own = find_own_armnn(request.libraries.armnn_roots)
    if request.models.files and not own.suits_the_runner:
        raise InputError(
            "models cannot be checked in this Arm NN",
            f"That takes {_WHAT_THE_RUNNER_NEEDS}. Leave the models out of the build.",
        )
    for archive in own.libraries.archives:
        _require_fit(archive, request.board)

    users = [each for each in request.choices.backends if each.is_users_own]
    named = [each.id for each in request.choices.backends if each not in users]
    wanted = named if request.backends_named else []
    mend = plan_mend(own.libraries.archives, work / _REGISTRARS, wanted)
    registrars = mend.registrars if named else ()
    write_atomically(work / _REGISTRARS, archive_of([each.member for each in registrars]))
    found = sorted({backend for each in registrars for backend in each.backends})
    backends = (*users, *map(Backend, named if request.backends_named else found))

    runner = bundled_runner() if own.suits_the_runner else bundled_probe()
    return Planner(
        toolchain,
        own.libraries,
        replace(request.choices, backends=backends, stock_kernels=True),
        [*filter(None, [request.application]), runner],
        render_model_table(),
        _REGISTRARS,
    )


def own_runner(planner: Planner, work: Path) -> Path:
    """Models are checked in the Arm NN that they will run on."""
    execute(planner.plan(), work, "Linking a runner to check the models in")
    return work / bundled_runner().name


def probe_findings(program: Application) -> list[Finding]:
    if program != bundled_probe():
        return []
    message = f"This {program.name} has only --list-backends and --self-test."
    fix = f"To run models it needs {_WHAT_THE_RUNNER_NEEDS}. Or build an application of your own."
    return [Finding("runner-reduced", Severity.NOTE, message, fix)]


def _require_fit(archive: Path, board: Board) -> None:
    for finding in cpu_mismatch(Subject(archive, None, Companions()), board):
        if finding.severity is Severity.ERROR:
            raise InputError(f"{archive} does not fit the board. {finding.message}", finding.fix)
