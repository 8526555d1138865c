"""When to give up on a download, and the kinds of reason."""

from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.errors import DeployError


@dataclass(frozen=True)
class Patience:
    """A transfer is broken off when it brings less than `least_bytes` in `seconds`."""

    seconds: int = 30
    least_bytes: int = 30_000
    attempts: int = 3
    """In a row. One that gets further than those before it starts the count again."""
    pause: float = 1


class ConnectionLostError(DeployError):
    """Trouble that may pass. What has arrived is worth keeping."""


class WrongFileError(DeployError):
    """What has arrived is not the file."""


def received(part: Path) -> int:
    try:
        return part.stat().st_size
    except FileNotFoundError:
        return 0
