"""Running a finished program on the board's CPU, to see that it does what the audit promised."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.process import Outcome
from armnn_deploy.build.models import Baseline
from armnn_deploy.device.interface import Device
from armnn_deploy.link.runner import Run, Runner

_SECONDS_ALLOWED = 120


@dataclass
class Proof:
    """Collects what held and what did not."""

    runner: Path
    device: Device
    held: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def lists_backends(self, wanted: Sequence[str]) -> None:
        outcome = self._run("--list-backends")
        listed = outcome.stdout.split()
        if outcome.ok and set(wanted) <= set(listed):
            self.held.append(f"lists {', '.join(listed)}")
        else:
            self._fail(f"--list-backends {outcome.ending}, listing [{', '.join(listed)}]", outcome)

    def passes_self_test(self, backends: Sequence[str]) -> None:
        outcome = self._run("--self-test", "--backends", ",".join(backends))
        if outcome.ok:
            self.held.append(f"self-test passed on {', '.join(backends)}")
        else:
            self._fail(f"--self-test {outcome.ending}", outcome)

    def repeats(self, baseline: Baseline, backends: Sequence[str]) -> None:
        """The program is given no placement: it must apply the one that was built into it."""
        check = baseline.check
        for threads, expected in baseline.runs.items():
            runner = Runner(self.runner, self.device, backends, threads)
            run = runner.run(check.model, check.inputs, samples=max(1, check.samples))
            if difference := _difference(run, expected):
                message = f"{check.name} on {threads} thread(s): {difference}"
                fix = "Build with --no-prune, and please report this model."
                self.findings.append(Finding("proof-failed", Severity.ERROR, message, fix))
                return
        counts = " and ".join(map(str, baseline.runs))
        self.held.append(f"{check.name} is bit for bit as in the full runner, on {counts} threads")

    def _run(self, *arguments: str) -> Outcome:
        return self.device.run(self.runner, arguments, timeout=_SECONDS_ALLOWED)

    def _fail(self, what: str, outcome: Outcome) -> None:
        said = outcome.stderr.strip().splitlines()[-1:]
        message = ": ".join([f"{self.runner.name} {what}", *said])
        fix = "Mend the other findings first. If there are none, check the board file's CPU."
        self.findings.append(Finding("run-failed", Severity.ERROR, message, fix))


def _difference(run: Run, expected: Run) -> str:
    if run.failure:
        return run.failure.message
    if Counter(run.layers) != Counter(expected.layers):
        return "its layers or their backends are not those of the full runner"
    return "" if run.outputs == expected.outputs else "its outputs are not those of the full runner"
