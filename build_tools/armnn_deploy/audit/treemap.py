"""Sizes as the tree that the HTML page draws: library, member, symbol."""

from collections import defaultdict
from collections.abc import Sequence

from armnn_deploy.base.text import printable
from armnn_deploy.elf.sizes import Sizes

Node = tuple[str, int, list["Node"]]

_MOST_CHILDREN = 150
_LONGEST_NAME = 200


def size_tree(sizes: Sizes) -> Node:
    rows = [((owner.library, owner.member, owner.symbol), size) for owner, size in sizes.items()]
    return _node("All", rows)


def _node(name: str, rows: Sequence[tuple[tuple[str, ...], int]]) -> Node:
    groups = defaultdict(list)
    for path, size in rows:
        if path:
            groups[path[0]].append((path[1:], size))
    children = sorted((_node(*group) for group in groups.items()), key=lambda node: -node[1])
    if small := children[_MOST_CHILDREN:]:
        children[_MOST_CHILDREN:] = [(f"[{len(small)} smaller]", sum(n[1] for n in small), [])]
        children.sort(key=lambda node: -node[1])
    if len(children) == 1 and children[0][0] == name:
        children = children[0][2]
    return printable(name[:_LONGEST_NAME]), sum(size for _, size in rows), children
