"""The code that one process has mapped."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from .samples import Address, Module, Stack

MOST_REMEMBERED = 2**14


class MappedRange(NamedTuple):
    start: int
    end: int
    bias: int
    """An address less its offset in the module."""
    module: Module


class AddressSpace:
    def __init__(self, pid: int, parent: "AddressSpace | None" = None) -> None:
        self._anonymous = Module("", pid=pid)
        self._mappings: list[MappedRange] = list(parent._mappings) if parent else []
        """In order, and never overlapping."""
        self._remembered: dict[int, Address] = {}
        self.threads = 1

    def map(self, start: int, size: int, offset: int, module: Module | None) -> None:
        """Code replaces whatever was there. Without a module, it is in no file."""
        end = start + size
        new = MappedRange(start, end, start - offset, module) if module else MappedRange(start, end, 0, self._anonymous)
        first = bisect_right(self._mappings, start, key=itemgetter(1))
        last = bisect_right(self._mappings, end - 1, key=itemgetter(0))
        covered = self._mappings[first:last]
        below = [old._replace(end=start) for old in covered if old.start < start]
        above = [old._replace(start=end) for old in covered if old.end > end]
        self._mappings[first:last] = [*below, new, *above]
        if covered:
            self._remembered.clear()

    def stack(self, pointers: Iterable[int]) -> Stack:
        """As far as it points at code. Past that, the frame pointer was used for something else."""
        stack: list[Address] = []
        for pointer in pointers:
            if not (address := self._remembered.get(pointer) or self._find(pointer)):
                return tuple(stack) or (Address(self._anonymous, pointer),)
            stack.append(address)
        return tuple(stack)

    def _find(self, pointer: int) -> Address | None:
        place = bisect_right(self._mappings, pointer, key=itemgetter(0)) - 1
        if place < 0 or pointer >= (mapping := self._mappings[place]).end:
            return None
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered.clear()
        address = self._remembered[pointer] = Address(mapping.module, pointer - mapping.bias)
        return address
