"""Auditing a linked program, and running it on the board's CPU to see that the audit holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.process import Outcome
from armnn_deploy.build.preparation import Preparation
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.check.layers import in_armnn
from armnn_deploy.device.local import local_device, where
from armnn_deploy.elf.file import Elf
from armnn_deploy.libraries.pinned.symbols import STARTS_INTERPRETER
from armnn_deploy.link.link_flags import ignored_flags
from armnn_deploy.link.runner import Run, Runner


@dataclass
class Proof:
    """Collects what held and what did not."""

    runner: Runner
    place: str
    held: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def lists_backends(self, wanted: list[str]) -> None:
        outcome = self.runner.list_backends()
        listed = outcome.stdout.split()
        if outcome.ok and set(wanted) <= set(listed):
            self.held.append(f"lists {', '.join(listed)}")
        else:
            self._fail(f"--list-backends {outcome.ending}, listing [{', '.join(listed)}]", outcome)

    def passes_self_test(self) -> None:
        if (outcome := self.runner.self_test()).ok:
            self.held.append(f"self-test passed on {', '.join(self.runner.backends)}")
        else:
            self._fail(f"--self-test {outcome.ending}", outcome)

    def repeats(self, model: CheckedModel, *, is_second_form: bool = False) -> None:
        """The program is given no placement: it must apply the file's, or the one built into it."""
        for threads, expected in model.runs.items():
            runner = replace(self.runner, threads=threads)
            file = model.deployed if threads == 1 else model.content
            run = runner.run(file, model.inputs, samples=model.samples)
            if difference := _difference(run, expected):
                message = f"{model.name} on {threads} thread(s): {difference}"
                fix = "Build with --no-prune, and please report this model."
                self.findings.append(Finding("proof-failed", Severity.ERROR, message, fix))
                return
        counts = " and ".join(map(str, model.runs))
        name = f"{model.name}, in Arm NN alone," if is_second_form else model.name
        self.held.append(f"{name} is bit for bit as in the full runner, on {counts} threads")

    def summary(self, what_ran: str = "") -> list[str]:
        heading = f"{what_ran}{self.place}:"
        return [heading, *self.held] if self.held else []

    def _fail(self, what: str, outcome: Outcome) -> None:
        message = f"{self.runner.program.name} {what}: {outcome.last_words}".removesuffix(": ")
        fix = "Mend the other findings first. If there are none, check the board file's CPU."
        self.findings.append(Finding("run-failed", Severity.ERROR, message, fix))


def prove(
    prepared: Preparation, work: Path, max_size: int | None = None
) -> tuple[AuditResult, Proof]:
    """Audit the program that was linked in `work`, and run the runner there."""
    planner = prepared.planner
    target, choices = planner.target, planner.choices
    wanted = [backend.id for backend in choices.backends]
    root = None if planner.is_static else target.runtime_root
    audit = audit_file(
        work / planner.program.name,
        board=target.board,
        require=wanted,
        static=planner.is_static,
        sysroot=root,
        max_size=max_size,
    )
    on_cpu = choices.cpu_backends
    device = local_device(target.board, root)
    proof = Proof(Runner(work / planner.runner.name, device, on_cpu), where(device))
    proof.lists_backends(wanted)
    if on_cpu and not prepared.pruning:
        proof.passes_self_test()
    if on_cpu == wanted:  # then the program must know their order by itself
        proof.runner = replace(proof.runner, backends=())
    if not proof.findings:  # a program that cannot start has nothing to say of its models
        for model in prepared.models:
            if model.runs:
                proof.repeats(model)
        for model in prepared.parser_forms:
            proof.repeats(model, is_second_form=True)
    if planner.application:
        proof.findings += _unloadable_models(prepared, work / f"{planner.program.name}.debug")
        proof.findings += ignored_flags(planner.application, is_static=planner.is_static)
    return audit, proof


def _unloadable_models(prepared: Preparation, program: Path) -> Iterator[Finding]:
    """The runner stands in for an application, and so cannot show that this has no way to them."""
    parsable = {model.name for model in prepared.parser_forms}
    names = [it.name for it in prepared.models if it.kernels and it.name not in parsable]
    if names and not any(STARTS_INTERPRETER.fullmatch(it.name) for it in Elf.open(program).symbols):
        yield Finding(
            "model-not-loadable",
            Severity.WARNING,
            f"{program.stem} uses neither armnn_deploy::Model nor TFLite's C API, so it cannot run "
            f"{', '.join(names)}. Arm NN's parser does not take a model that needs TFLite's "
            "interpreter.",
            "Include <armnn_deploy/model.hpp>, and load it with Model::Embedded or Model::Load.",
        )


def _difference(run: Run, expected: Run) -> str:
    if run.failure:
        return run.failure.message
    if Counter(run.layers) != Counter(in_armnn(expected.layers)):
        return "its layers or their backends are not those of the full runner"
    return "" if run.outputs == expected.outputs else "its outputs are not those of the full runner"
