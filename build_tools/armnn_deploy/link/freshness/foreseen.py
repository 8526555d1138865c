"""Whether an object may be filed under the signature that was worked out before compiling it."""

from pathlib import Path

from armnn_deploy.base.snapshot import Look, Snapshot, state_of
from armnn_deploy.link.freshness import driver


def is_as_foreseen(
    work: Path, object_file: str, snapshot: Snapshot, look: Look | None = None
) -> bool:
    """A file that was saved and reverted has another state. One that came and went was listed."""
    listing = work / f"{object_file}.d"
    read = driver.outside(work, driver.prerequisites(listing)) if listing.exists() else set()
    # A launcher may spell paths in its own way.
    others = read - snapshot.states.keys()
    return snapshot.holds(look) and all(state_of(it) in snapshot.states.values() for it in others)
