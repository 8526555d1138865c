"""Having SCons execute a plan in a work folder."""

import json
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.jobs import parallel_jobs
from armnn_deploy.base.locations import DATA, PACKAGE, cache_home
from armnn_deploy.base.logged import run_logged
from armnn_deploy.base.snapshot import Look, Snapshot, moment
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.freshness.foreseen import is_as_foreseen
from armnn_deploy.link.freshness.link_inputs import command_inputs, link_inputs, lists_its_inputs
from armnn_deploy.link.freshness.receipts import Receipts
from armnn_deploy.link.freshness.unit_inputs import UnitInputs, unit_inputs
from armnn_deploy.link.plan import LinkPlan


def execute(plan: LinkPlan, work: Path, label: str) -> Snapshot:
    """Build the plan's binaries in `work`. They are up to date while the result holds."""
    _lay_out(plan, work)
    since, jobs, receipts = moment(), parallel_jobs(), Receipts(plan, work)
    receipts.remove_doubtful_products()
    look = Look()
    with ThreadPoolExecutor(jobs) as pool:
        answers = pool.map(lambda it: unit_inputs(plan, it, work, since, look), plan.compilations)
        units = dict(zip((unit.object for unit in plan.compilations), answers, strict=True))
    links = {
        it.name: {"words": it.words, "files": it.files, "lists": lists_its_inputs(plan, it, work)}
        for it in plan.binaries
    }
    # A dependency file must not outlive its product, which may now be made without one.
    for name in (*units, *(f"{name}.debug" for name, it in links.items() if not it["lists"])):
        (work / f"{name}.d").unlink(missing_ok=True)
    write_atomically(work / "inputs.json", json.dumps({**units, **links}, default=vars))

    cache_home().mkdir(parents=True, exist_ok=True)
    command = [
        *process.python_tool("SCons"),
        *("-Q", "--no-site-dir", "-f", str(DATA / "SConstruct"), f"-j{jobs}"),
        "--max-drift=-1",  # or it would know an old file by its modification time
        f"objects={cache_home() / 'objects'}",
        f"tool={PACKAGE.parent}",
    ]
    # GCC records $PWD as the folder of compilation when it names the current one.
    run_logged(
        label, command, work / "build.log", cwd=work, env={"PWD": str(work), "SCONSFLAGS": ""}
    )
    made_from = _made_from(plan, units, work, since)
    receipts.save(made_from)
    parts = [*made_from.values(), *(unit.snapshot for unit in units.values())]
    return Snapshot.take((), since=since, parts=parts)


def _lay_out(plan: LinkPlan, work: Path) -> None:
    for name, text in {**plan.generated, "plan.json": plan.to_json()}.items():
        write_atomically(work / name, text)
    for name, target in plan.links.items():
        link = work / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    shutil.rmtree(work / ".tmp", ignore_errors=True)
    (work / ".tmp").mkdir()


def _made_from(
    plan: LinkPlan, units: Mapping[str, UnitInputs], work: Path, since: int
) -> dict[str, Snapshot]:
    """For each product, its inputs outside the work folder. An object's are in its signature."""
    programs = [shutil.which(it) or it for it in (plan.archiver, plan.objcopy)]
    originals = driver.outside(work, (archive.original for archive in plan.edited_archives))
    merges = [command_inputs(plan, it.parts, work, since, set()) for it in plan.merged_objects]
    tools = Snapshot.take([*programs, *originals], since=since, parts=merges)
    made_from, look = dict.fromkeys(plan.products, tools), Look()
    for name, unit in units.items():
        made_from[name] = Snapshot(is_sure=is_as_foreseen(work, name, unit.snapshot, look))
    for binary in plan.binaries:
        made_from[f"{binary.name}.debug"] = link_inputs(plan, binary, work, since)
    return made_from
