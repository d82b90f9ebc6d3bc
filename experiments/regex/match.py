"""Pattern matching in OpenCL, where wildcards set the computation for each byte of text.

A pattern is letters and `*`, which skips 0 to reach - 1 bytes. After Rościszewski, Cychnerski and Brzeski (2014).
"""

import argparse
import os
import re
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

import doe

ALPHABET = b"abcd"
DEVICES = {"core": cl.device_type.CPU, "cpu": cl.device_type.CPU, "gpu": cl.device_type.GPU}

Text = NDArray[np.uint8]


class Matcher:
    def __init__(self, device: str, pattern: str, reach: int) -> None:
        self.letters = np.frombuffer(pattern.replace("*", "").encode(), np.uint8)
        self.gaps = np.array([len(stars) * (reach - 1) + 1 for stars in re.findall(r"(\**)[^*]", pattern)], np.int32)
        self._context = cl.Context([find_device(device)])
        self._queue = cl.CommandQueue(self._context)
        program = cl.Program(self._context, Path(__file__).with_name("match.cl").read_text())
        self._kernel = program.build(f"-DLETTERS={len(self.letters)}").match

    def count(self, text: Text, items: int) -> tuple[int, int]:
        """The alignments and the attempts, with the start offsets shared among some work items."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        totals = [np.zeros(items, np.uint64) for _ in range(2)]
        with doe.region("copy"):
            source, *buffers = (
                cl.Buffer(self._context, flags, hostbuf=a) for a in (text, self.letters, self.gaps, *totals)
            )
        self._kernel(self._queue, (items,), None, source, np.int64(len(text)), *buffers)
        for total, buffer in zip(totals, buffers[2:], strict=True):
            cl.enqueue_copy(self._queue, total, buffer)
        return int(totals[0].sum()), int(totals[1].sum())

    def expected(self, text: Text) -> int:
        """The alignments again, by another method: for each letter, how many partial ones end at each place."""
        ending = (text == self.letters[0]).astype(np.int64)
        for letter, gap in zip(self.letters[1:], self.gaps[1:], strict=True):
            before = np.concatenate([np.zeros(gap + 1, np.int64), ending.cumsum()])
            ending = (before[gap:-1] - before[: -gap - 1]) * (text == letter)
        return int(ending.sum())


def find_device(name: str) -> cl.Device:
    if name == "core":
        os.environ["POCL_DEVICES"] = "basic"  # PoCL's driver for a single thread.
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    found = [device for device in devices if device.type & DEVICES[name]]
    if not found:
        sys.exit(f"OpenCL has no {name} device here. For a CPU, install PoCL.")
    return found[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1)
    parser.add_argument("--wildcards", type=int, default=2)
    parser.add_argument("--reach", type=int, default=4)
    parser.add_argument("--items", type=int, default=1024)
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    options = parser.parse_args()

    text = np.random.default_rng(0).integers(min(ALPHABET), max(ALPHABET) + 1, int(options.megabytes * 1e6), np.uint8)
    pattern = "*".join(chr(ALPHABET[index % len(ALPHABET)]) for index in range(options.wildcards + 1))
    matcher = Matcher(options.device, pattern, options.reach)
    matcher.count(text[:1], options.items)  # A driver compiles the kernel for its sizes on first use.
    with doe.region("match"):
        matches, attempts = matcher.count(text, options.items)
    print(f"pattern={pattern} matches={matches} attempts={attempts}")
    if matches != (expected := matcher.expected(text)):
        sys.exit(f"there are {expected} matches")


if __name__ == "__main__":
    main()
