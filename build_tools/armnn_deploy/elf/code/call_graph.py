"""Who calls whom: enough to find the few functions that lead to a given one."""

from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np

from armnn_deploy.elf.code.references import Use, short_jumps_to, sites_within
from armnn_deploy.elf.code.state import Go
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.image import Addresses

_MOST_FUNCTIONS = 500
_LONGEST_FUNCTION = 20_000


class Graph:
    """An "extent" is a stretch of code as `Walker.extent_of` numbers them."""

    def __init__(self, walker: Walker) -> None:
        self._walker, references = walker, walker.references
        self._sites, self._uses = references.sites, references.uses
        self._targets = targets = references.targets.copy()
        for region in walker.image.regions:
            if region.is_plt or region.name.startswith(".got"):
                inside = (targets >= region.address) & (targets < region.address + len(region.data))
                places, which = np.unique(targets[inside], return_inverse=True)
                resolve = walker.destination if region.is_plt else walker.image.word
                resolved = [(resolve(place) or 0) & 0xFFFF_FFFF for place in places.tolist()]
                targets[inside] = np.array(resolved, np.int64)[which]
        self._from, self._to = walker.extent_of(self._sites), walker.extent_of(targets)

    def extents_using(self, text: bytes) -> set[int]:
        addresses = list(self._walker.image.find(text))
        return _set(self._from[np.isin(self._targets, addresses) & (self._uses == Use.ADDRESS)])

    def whole_functions(self, extent: int) -> set[int]:
        """The functions that `extent` is, or was split from.

        A compiler may move a throw into a part that its function jumps to, or into a function that
        never returns.
        """
        starts = self._walker.starts
        calls = (self._targets >> 1 == starts[extent] >> 1) & (self._uses == Use.CALL)
        if any(map(self._walker.returns, _set(self._targets[calls]))):
            return {int(starts[extent])}
        jumps = (self._to == extent) & (self._from != extent) & (self._uses == Use.JUMP)
        is_split = calls.any() or self._walker.image.machine == "x86-64"
        owners = self._from[calls if calls.any() else jumps]
        return _set(starts[owners if is_split and len(owners) else [extent]])

    def calls_of(self, functions: Collection[int], avoiding: Collection[int]) -> set[int]:
        wanted = np.isin(self._targets >> 1, [function >> 1 for function in functions])
        wanted &= (self._uses == Use.CALL) & ~np.isin(self._from, list(avoiding))
        return _set(self._sites[wanted])

    def leading_to(
        self, goals: Collection[int], roots: Iterable[int], avoiding: Collection[int]
    ) -> tuple[set[int], bool]:
        """The functions from which a goal can be reached, and whether those are all.

        `roots` are functions to consider although no code refers to them.
        """
        walker, extra = self._walker, np.array([at & 0xFFFF_FFFF for at in roots], np.int64)
        usable = ~np.isin(self._from, list(avoiding))
        newest = {*goals, *(goal | 1 for goal in goals if walker.image.machine == "arm")}
        found: set[int] = set()
        while newest and len(found) < _MOST_FUNCTIONS:
            found |= newest
            sites = self._sites[np.isin(self._targets, list(newest)) & usable]
            short = [site for at in newest for site in short_jumps_to(at, walker.image)]
            kept = [site for site in short if int(walker.extent_of(site)) not in avoiding]
            sites = np.concatenate([sites, np.array(kept, np.int64)])
            extents = walker.extent_of(sites)
            entered = np.isin(self._to, extents) & (
                (self._uses != Use.JUMP) | (self._from != self._to)
            )
            candidates = _set(self._targets[entered]) | _set(
                extra[np.isin(walker.extent_of(extra), extents)]
            )
            starts = _set(walker.starts[extents] | (walker.image.machine == "arm"))
            candidates |= {at for at in starts if short_jumps_to(at, walker.image)}
            newest = {at for at in candidates - found if self._runs_into(at, _set(sites))}
        return found, not newest

    def taken_addresses(self) -> set[int]:
        """The code that can be called through a pointer, or by name from another file."""
        walker, image = self._walker, self._walker.image
        places, values = image.data_words
        stored = np.zeros(len(places), bool)
        for region in image.regions:
            # Constant data is mostly not pointers: there only a function's known start counts.
            if region.writable and not region.is_init_array:
                stored |= (places >= region.address) & (places < region.address + len(region.data))
        stored |= np.isin(values & ~1, walker.starts) & ~np.isin(
            values, [at for _, at in image.initialisers]
        )
        formed = (self._uses == Use.ADDRESS) & (self._from != self._to)
        return {*_set(values[stored]), *_set(self._targets[formed]), *image.exports.values()}

    def _runs_into(self, function: int, sites: set[int]) -> bool:
        for span, flow in islice(self._walker.reach(function), _LONGEST_FUNCTION):
            if not sites.isdisjoint(sites_within(span, self._walker.image)):
                return True
            # A switch can go anywhere in its function.
            is_switch = span and flow and flow.go is Go.JUMP and flow.target is None
            if is_switch and any(0 < site - span.start < 4096 for site in sites):
                return True
        return False


def _set(values: Addresses) -> set[int]:
    return set(values.tolist())
