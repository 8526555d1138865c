"""Having SCons execute a plan in a work folder."""

import json
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.jobs import parallel_jobs
from armnn_deploy.base.locations import DATA, cache_home
from armnn_deploy.base.logged import run_logged
from armnn_deploy.link.plan import LinkPlan


def execute(plan: LinkPlan, work: Path, label: str) -> list[Path]:
    """Build the plan's binaries in `work`, and return the files that were read to do so."""
    for name, text in {**plan.generated, "plan.json": plan.to_json()}.items():
        write_atomically(work / name, text)
    for name, target in plan.links.items():
        link = work / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    cache_home().mkdir(parents=True, exist_ok=True)
    command = [
        *process.python_tool("SCons"),
        *("-Q", "--no-site-dir", "-f", str(DATA / "SConstruct"), f"-j{parallel_jobs()}"),
        f"objects={cache_home() / 'objects'}",
    ]
    # GCC records $PWD as the folder of compilation when it names the current one.
    run_logged(
        label, command, work / "build.log", cwd=work, env={"PWD": str(work), "SCONSFLAGS": ""}
    )
    read = map(Path, json.loads((work / "inputs.json").read_bytes()))
    return [path for path in read if not path.is_relative_to(work)]
