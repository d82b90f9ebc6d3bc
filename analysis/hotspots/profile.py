"""The named samples of a table's runs, as the analysis takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..linear.arrays import Floats, Ints

NO_CALLER = -1
"""The caller of an outermost frame."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A place in the code, as reached through its callers. What the program's files do not tell is None."""

    function: str | None
    """Readable, and the same in every build. An inlined function is a frame of its own."""
    module: str
    """The file name of the executable, library or script."""
    file: str | None = None
    line: int | None = None
    caller: int = NO_CALLER
    """Its position among the profile's frames, which is before this one's."""
    interpreted: bool = False
    """A frame of Python or of a JIT. A native frame whose caller is one is the routine beneath that line."""


@dataclass(frozen=True, eq=False)
class Profile:
    """A long table: each array has an entry for each run and each frame in which that run was found."""

    frames: Sequence[Frame]
    row: Ints
    """The run's position in the table."""
    frame: Ints
    seconds: Floats
    """CPU time in the frame itself, outside the kernel. NaN in an entry that holds only counts."""
    samples: Floats
    """How many samples that time rests on."""
    counts: Mapping[str, Floats] = field(default_factory=dict)
    """The simulated counts in the frame itself, by column. NaN in an entry that holds only samples."""
    regions: Mapping[str, "Profile"] | None = None
    """The samples of each region that the program marked, with the same frames. None if the file has no such record."""
