"""Estimating cycles: llvm-mca runs each loop of a flow on its model of a core.

The models know pipelines and latencies. Every load hits the cache, and every branch is foreseen.
"""

import re
import struct
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.device.cores import core_of, modelled_cores
from armnn_deploy.device.flow import Block, Flow, Loop
from armnn_deploy.target.board import Board
from armnn_deploy.target.tools import Tool, require_tools

# One release, since the models change. Debian 12's default, 14, has none of the Neoverse N1.
_MCA = Tool("llvm-mca-19", "estimates cycles", "llvm-19")
_MC = Tool("llvm-mc-19", "disassembles for the estimate", "llvm-19")
# With a model's own features, what only a later core has would be left out.
_FEATURES = {"armv7": "+neon,+vfp4,+hwdiv,+hwdiv-arm", "aarch64": "+v8.2a,+dotprod,+fullfp16,+rcpc"}
_TRIPLES = {"arm": "armv7a", "thumb": "thumbv7a", "": "aarch64"}
# `bkpt` and `brk`, which part the blocks in a listing.
_SEPARATORS = {"arm": "700020e1", "thumb": "00be", "": "000020d4"}
# llvm-mca would charge 100 cycles for a call. The loop has the callee's own instructions.
_AS_JUMPS = ((r"^blr\b", "br"), (r"^blx(?=\s+[a-z])", "bx"), (r"^blx?\b", "b"))


@dataclass(frozen=True)
class TimedLoop:
    loop: Loop
    cycles_a_turn: float
    listing: tuple[str, ...]

    @property
    def cycles(self) -> float:
        return self.cycles_a_turn * self.loop.turns


@dataclass(frozen=True)
class Estimator:
    TOOLS: ClassVar[tuple[Tool, ...]] = (_MCA, _MC)

    arch: str
    model: str

    @classmethod
    def of(cls, board: Board) -> "Estimator":
        estimator = cls.unchecked(board)
        require_tools(estimator.TOOLS)
        return estimator

    @classmethod
    def unchecked(cls, board: Board) -> "Estimator":
        """For a caller that asks for `TOOLS` together with its others."""
        core = core_of(board)
        if not core or board.arch not in core.models:
            known = ", ".join(modelled_cores(board.arch)) or "none"
            raise InputError(
                f"cycles cannot be estimated for {board.name}: there is no model of {board.cpu}",
                f"The {board.arch} cores that have one: {known}.",
            )
        return cls(board.arch, core.models[board.arch])

    @property
    def description(self) -> str:
        return f"{_MCA.program}'s model of the {self.model}"

    def cycles(self, flow: Flow) -> int:
        return round(sum(it.cycles for it in self.timed(flow)))

    def timed(self, flow: Flow) -> list[TimedLoop]:
        """The costliest first."""
        texts, loops = self._disassembled(flow.blocks.values()), list(flow.loops())
        total = sum(loop.instructions for loop in loops)
        by_turns = defaultdict(list)
        for loop in loops:
            # Enough turns that filling the pipeline does not show, and more for what matters.
            wanted = 4000 if loop.instructions * 1000 > total else 400
            by_turns[4 ** ((wanted // loop.length).bit_length() + 1 >> 1)].append(loop)
        timed = [it for n, group in by_turns.items() for it in self._simulated(group, n, texts)]
        return sorted(timed, key=lambda it: -it.cycles)

    def _simulated(
        self, loops: Sequence[Loop], turns: int, texts: Mapping[Block, Sequence[str]]
    ) -> Iterable[TimedLoop]:
        source = []
        for number, loop in enumerate(loops):
            source.append(f"# LLVM-MCA-BEGIN loop{number}")
            for block in loop.blocks:
                source += [f".{mode}"] if (mode := self._mode(block)) else []
                source += map(_without_call, texts[block])
            source.append("# LLVM-MCA-END")
        options = [f"-mcpu={self.model}", f"-iterations={turns}", "-all-views=0", "-summary-view"]
        options += ["-skip-unsupported-instructions=any"]
        report = self._run(_MCA, "thumb" if self.arch == "armv7" else "", options, source)
        summary = r"loop(\d+)\s+Iterations:\s+\d+\s+Instructions:\s+(\d+)\s+Total Cycles:\s+(\d+)"
        found = {int(n): (int(run), int(cycles)) for n, run, cycles in re.findall(summary, report)}
        for number, loop in enumerate(loops):
            known, cycles = found.get(number, (0, 0))
            # What the model lacks, such as the Cortex-A9's `push`, counts as one cycle.
            unknown = loop.length - known / turns
            listing = tuple(line for block in loop.blocks for line in texts[block])
            yield TimedLoop(loop, cycles / turns + unknown, listing)

    def _disassembled(self, blocks: Iterable[Block]) -> dict[Block, list[str]]:
        by_mode = defaultdict(list)
        for block in blocks:
            by_mode[self._mode(block)].append(block)
        texts = {}
        for mode, group in by_mode.items():
            separator = bytes.fromhex(_SEPARATORS[mode])
            codes = (_thumb_code(it) if mode == "thumb" else it.code for it in group)
            source = [" ".join(map(hex, code + separator)) for code in codes]
            listing = self._run(_MC, mode, ["--disassemble"], source)
            parts = re.split(r"(?m)^\s*(?:bkpt|brk)\s+#0$", listing)
            for block, part in zip(group, parts[:-1], strict=True):
                lines = (" ".join(re.split("//|@", line)[0].split()) for line in part.splitlines())
                texts[block] = [line for line in lines if line and not line.startswith(".")]
        return texts

    def _mode(self, block: Block) -> str:
        return "" if self.arch != "armv7" else "thumb" if _is_thumb(block) else "arm"

    def _run(self, tool: Tool, mode: str, options: Sequence[str], source: Sequence[str]) -> str:
        triple = f"-{'m' * (tool is _MCA)}triple={_TRIPLES[mode]}"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "code")
            path.write_text("\n".join([*source, ""]))
            command = [tool.program, triple, f"-mattr={_FEATURES[self.arch]}", *options, str(path)]
            return process.run(command).require().stdout


def _is_thumb(block: Block) -> bool:
    """QEMU does not say, so the bytes must."""
    if block.address % 4 or len(block.code) != 4 * block.instructions:
        return True
    halves = list(struct.iter_unpack("<HH", block.code))
    if min(first for first, _ in halves) < 0xE800:  # no long instruction of Thumb's starts so
        return False
    # A few of Arm's may pass for those, but do not then end in one of Thumb's branches.
    first, second = halves[-1]
    is_branch = (first >> 11 == 0b11110 or first >> 8 in (0xE8, 0xF8)) and second >= 0x8000
    return is_branch or len(halves) > 4


def _thumb_code(block: Block) -> bytes:
    """Near a page's end QEMU looks at the next instruction, and reports that half of it too."""
    end = 0
    for _ in range(block.instructions):
        size = 4 if block.code[end + 1 : end + 2] >= b"\xe8" else 2
        end += size if end + size <= len(block.code) else 0
    return block.code[:end]


def _without_call(line: str) -> str:
    for call, jump in _AS_JUMPS:
        line = re.sub(call, jump, line)
    return line
