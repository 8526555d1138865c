"""`build`: answer from the last result where nothing has changed, or else make the program."""

from pathlib import Path

from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.files import sha256_of_tree
from armnn_deploy.base.locations import TOOL_FILES
from armnn_deploy.base.stamp import Stamp
from armnn_deploy.build.outputs import OutputFolder
from armnn_deploy.build.request import BuildRequest, BuildResult
from armnn_deploy.libraries.environment import toolchain_to_build_with
from armnn_deploy.link.workspace import working_for


def build(request: BuildRequest) -> BuildResult:
    out = OutputFolder(request.out, request.name, request.board.name)
    with working_for(request.out) as work:
        try:
            toolchain = toolchain_to_build_with(request)
        except DeployError:
            out.withdraw()
            raise
        question = [request, Path.cwd(), toolchain, sha256_of_tree(*TOOL_FILES)]
        stamp = Stamp(work / "stamp.json", repr(question))
        if remembered := stamp.recall():
            return BuildResult.model_validate({**remembered, "up_to_date": True})

        # Imported late: a repeat needs none of it, and must be quick.
        from armnn_deploy.build.program import make

        out.withdraw()
        result, files = make(request, toolchain, work, out)
        if result.ok:
            stamp.remember(result.model_dump(mode="json"), files)
        return result
