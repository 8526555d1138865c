"""The steps of `fix-link`."""

from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.files import write_atomically
from armnn_deploy.elf.archive import archive_of
from armnn_deploy.link.link_fix import REGISTRARS_ARCHIVE, Mend, plan_mend


def fix_link(archives: Sequence[Path], out: Path, backends: Sequence[str]) -> Mend:
    mend = plan_mend(archives, out / REGISTRARS_ARCHIVE, backends)
    write_atomically(mend.archive, archive_of([each.member for each in mend.registrars]))
    return mend
