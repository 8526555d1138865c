"""The audit as it goes into a release: its verdicts, without what only the symbols told."""

from collections import Counter
from dataclasses import replace

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.elf.sizes import Owner, Sizes

_WITHHELD = "The details name symbols, and are in the audit that stayed with the build."


def public_reports(audit: AuditResult) -> dict[str, bytes]:
    """Any free text may name a function or a source file, so none of it is kept."""
    sizes: Sizes = Counter()
    for owner, size in (audit.sizes or {}).items():
        sizes[Owner(*[owner.section] * 4)] += size
    public = replace(
        audit,
        backends={name: replace(it, evidence=_WITHHELD) for name, it in audit.backends.items()},
        findings=tuple(replace(it, message=_WITHHELD, fix="") for it in audit.findings),
        sizes=sizes,
    )
    return {f"audit.{kind}": render_audit(public, kind).encode() for kind in ("json", "html")}
