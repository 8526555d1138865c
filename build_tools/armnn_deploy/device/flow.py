"""The blocks of code that one inference executes, and the loops that they form."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Block:
    """Instructions in a row, up to a branch."""

    address: int
    instructions: int
    code: bytes


@dataclass(frozen=True)
class Loop:
    """A closed path through the code, with each loop inside it taken once."""

    blocks: tuple[Block, ...]
    turns: int

    @property
    def length(self) -> int:
        return sum(block.instructions for block in self.blocks)

    @property
    def instructions(self) -> int:
        return self.length * self.turns


@dataclass(frozen=True)
class Flow:
    blocks: Mapping[int, Block]
    successors: Mapping[int, Counter[int]]
    """By address: how often each block came next."""

    @classmethod
    def parse(cls, log: str) -> "Flow":
        """What `plugins/record_flow.c` writes. QEMU may have translated a block twice."""
        blocks: dict[int, Block] = {}
        successors: dict[int, Counter[int]] = {}
        for address, instructions, code, *edges in map(str.split, log.splitlines()):
            block = Block(int(address), int(instructions), bytes.fromhex(code))
            blocks[block.address] = block
            counts = {int(to): int(count) for to, count in (it.split(":") for it in edges)}
            successors.setdefault(block.address, Counter()).update(counts)
        return cls(blocks, successors)

    def loops(self) -> Iterator[Loop]:
        """Together they run each block as often as it ran: the flow ends where it starts."""
        left = {address: counts.copy() for address, counts in self.successors.items()}
        for start in sorted(left, key=lambda address: -left[address].total()):
            path = [start]
            while left[path[-1]]:
                ((following, _),) = left[path[-1]].most_common(1)
                if following not in path:
                    path.append(following)
                    continue
                closed = path[path.index(following) :]
                edges = list(zip(closed, [*closed[1:], following], strict=True))
                turns = min(left[source][to] for source, to in edges)
                for source, to in edges:
                    left[source] -= Counter({to: turns})
                yield Loop(tuple(self.blocks[address] for address in closed), turns)
                del path[path.index(following) + 1 :]
