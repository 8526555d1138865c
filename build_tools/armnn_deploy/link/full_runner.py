"""The full, unpruned armnn-run, in which models are checked and measured."""

from pathlib import Path

from armnn_deploy.base.files import copy_atomically
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.stamp import Stamp
from armnn_deploy.build.model_table import render_model_table
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.board import Board
from armnn_deploy.target.target import probe_toolchain
from armnn_deploy.target.tools import require_tools, tools_for


def full_runner(board: Board, *, stock_kernels: bool = False) -> Path:
    """A static runner with every backend, built into the cache, libraries and all, if need be."""
    require_tools(tools_for(board))
    toolchain = probe_toolchain(board)
    libraries = LibraryCache().provide(toolchain)
    runner = bundled_runner()
    choices = LinkChoices(stock_kernels=stock_kernels)
    plan = Planner(toolchain, libraries, choices, [runner], render_model_table()).plan()

    kernels = "tuned" if choices.uses_tuned_kernels(board) else "stock"
    program = cache_home() / "runners" / f"{libraries.key}-{kernels}" / runner.name
    with working_for(program.parent) as work:
        stamp = Stamp(work / "stamp.json", plan.to_json())
        if not stamp.recall():
            inputs = execute(plan, work, "Linking the full runner")
            # The pruner reads the tuned kernels' archive.
            archives = [archive.path for archive in plan.archives]
            for name in (*archives, f"{runner.name}.debug", runner.name):
                copy_atomically(work / name, program.with_name(Path(name).name))
            stamp.remember(True, [*inputs, program])
    return program
