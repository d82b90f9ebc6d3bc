"""The names that a JIT compiler gives its code, in the map file that Linux's perf documents in jit-interface.txt."""

import os
import re
from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path

from doe.profile.readable import simplified
from doe.profile.tally import Site

MODULE = "[jit]"
MAP_FOLDER = Path("/tmp")
MOST_MAP_BYTES = 256 << 20
ENTRY = re.compile(r"^(?:0x)?([0-9a-fA-F]+) (?:0x)?([0-9a-fA-F]+) (.+)", re.MULTILINE)
V8_FUNCTION = re.compile(
    r"(?:JS|LazyCompile|Function|Script|Eval):[~^+*']*(.*?) (?:file://)?((?:/|node:|\[).*?):(\d+)(?::\d+)?"
)
"""The marks tell the tiers of one function apart."""


def jit_sites(pid: int, addresses: Collection[int], since_s: float) -> dict[int, Site]:
    """The sites of the addresses that the process's map names. A map from before `since_s` is another process's."""
    path = MAP_FOLDER / f"perf-{pid}.map"
    try:
        status = path.stat()
        is_ours = path.is_file() and status.st_uid == os.geteuid() and status.st_mtime >= since_s
        text = path.read_text(errors="replace") if is_ours and status.st_size <= MOST_MAP_BYTES else ""
    except OSError:
        return {}
    ordered, names = sorted(addresses), {}
    for entry in ENTRY.finditer(text):  # Where memory was used again, the later entry holds.
        start = int(entry[1], 16)
        for address in ordered[bisect_left(ordered, start) : bisect_left(ordered, start + int(entry[2], 16))]:
            names[address] = entry[3]
    return {address: _site(name) for address, name in names.items()}


def _site(name: str) -> Site:
    """An entry's site, without a line: V8 gives a function's first, and not the one that was running."""
    if found := V8_FUNCTION.fullmatch(name):
        return Site(found[1] or f"(anonymous, line {found[3]})", MODULE, found[2], interpreted=True)
    return Site(simplified(name), MODULE, interpreted=True)
