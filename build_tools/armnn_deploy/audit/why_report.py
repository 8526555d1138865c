"""A chain of references as text."""

from armnn_deploy.audit.reference_chain import Why
from armnn_deploy.base.json_reports import one_line


def why_text(why: Why) -> str:
    lines = [f"Kept by {why.root}:"]
    for depth, link in enumerate(why.chain):
        origin = f"  [{link.origin}]" if link.origin else ""
        lines.append(one_line(f"  {'-> ' if depth else ''}{link.name}{origin}"))
    if why.matches > 1:
        lines.append(f"This is the shortest chain to any of {why.matches:,} matches.")
    if not why.is_exact:
        lines.append(
            "Read from the code. Link with -Wl,--emit-relocs to have every reference seen."
        )
    return "\n".join([*lines, ""])
