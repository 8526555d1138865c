"""`build`: answer from the last result where nothing has changed, or else make the program."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.snapshot import State, state_of
from armnn_deploy.base.store import Entry
from armnn_deploy.build.outputs import Outputs
from armnn_deploy.build.program_tests import failed_tests
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.build.summary import Summary
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.workspace import working_for
from armnn_deploy.target.application import bundled_runner

if TYPE_CHECKING:
    from armnn_deploy.build.program import Paperwork

_DECIDES_THE_PLAN = re.compile(r"/(lib[^/]*\.a|armnn/(INetwork|Version)\.hpp|armnnTfLiteParser)$")


def build(request: BuildRequest, paperwork: "Paperwork") -> Summary:
    environment = request.environment
    name = (request.application or bundled_runner()).name
    with working_for(request.out) as work:
        out = Outputs(request.out, name, environment.board.name)
        try:
            environment.hold_to_lock()
            setting = (environment.target, driver.variables(), _own_armnn(environment))
            asked = (request, Path.cwd(), setting)
            entry = Entry(Summary, work, (asked, environment.pinned_packages()))
        except DeployError:
            out.withdraw()
            raise
        # What a test reads is not known, so each build runs them all.
        summary = entry.load()
        if summary and not failed_tests(request.application, request.out, environment.target):
            return replace(summary, done="Up to date")

        # Imported late: a repeat needs none of it, and must be quick.
        from armnn_deploy.build.program import make_program

        out.withdraw()
        summary, files = make_program(request, work, out, paperwork)
        if summary.ok:
            Entry(Summary, work, (asked, environment.required.pins)).save(summary, watching=files)
        return summary


def _own_armnn(environment: Environment) -> dict[str, State]:
    """What is under the user's roots decides the plan, before any compiler or linker reads it."""
    paths = (
        f"{folder}/{name}"
        for root in environment.roots
        for folder, folders, files in os.walk(root)
        for name in (*folders, *files)
    )
    return {path: state_of(path) for path in sorted(filter(_DECIDES_THE_PLAN.search, paths))}
