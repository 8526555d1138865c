"""What every place that can run a board's programs offers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from armnn_deploy.base.process import Outcome


class Device(Protocol):
    @property
    def description(self) -> str:
        """Where programs run, as reports name it."""

    def run(
        self,
        program: Path,
        arguments: Sequence[str],
        *,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None,
    ) -> Outcome:
        """Run `program` in `folder`, with the further variables in `env`.

        A device may have its own file system, so arguments name files relative to `folder`. What
        the program writes there is in `folder` afterwards.
        """
