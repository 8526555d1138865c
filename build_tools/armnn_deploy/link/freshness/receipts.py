"""What each file in a work folder was made from, and the state in which it was left.

SCons follows what the plan makes from what. It knows nothing of the toolchain, and trusts a
target that exists. So a product without a receipt that holds is removed before SCons starts.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.snapshot import Snapshot
from armnn_deploy.base.store import digest
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.plan import LinkPlan


class Receipts:
    def __init__(self, plan: LinkPlan, work: Path) -> None:
        self._plan, self._work, self._file = plan, work, work / "receipts.json"
        self._setting = digest(
            driver.variables(), plan.links, [it.path for it in plan.edited_archives]
        )
        self._kept: dict[str, tuple[str, Snapshot]] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            saved = json.loads(self._file.read_bytes())
            self._kept = {name: (key, Snapshot(**it)) for name, (key, it) in saved.items()}

    def remove_doubtful_products(self) -> None:
        for product in self._plan.products:
            setting, snapshot = self._kept.get(product, ("", Snapshot()))
            if setting != self._setting or not snapshot.holds():
                (self._work / product).unlink(missing_ok=True)
        # -L finds any archive in these folders, also one of an earlier plan.
        planned = {self._work / archive.path for archive in self._plan.edited_archives}
        for path in {it for archive in planned for it in archive.parent.glob("*.a")} - planned:
            path.unlink()

    def save(self, made_from: Mapping[str, Snapshot]) -> None:
        for product, snapshot in made_from.items():
            self._kept[product] = (self._setting, snapshot.and_written([self._work / product]))
        saved = {name: (key, vars(snapshot)) for name, (key, snapshot) in self._kept.items()}
        write_atomically(self._file, json.dumps(saved))
