"""What the launcher needs before an execution can start: its folder, its input, and enough descriptors."""

import errno
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import CollectorError
from ..execution import Execution

DESCRIPTORS_FOR_A_CPU, OTHER_DESCRIPTORS = 6, 512
"""Three rings, whose descriptors Python's mmap duplicates."""


def raise_descriptor_limit() -> dict[int, tuple[int, int]]:
    """Make room for the rings of a large machine. Returns the limit to give back to programs, if it was raised."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft >= DESCRIPTORS_FOR_A_CPU * (os.cpu_count() or 1) + OTHER_DESCRIPTORS:
        return {}
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return {resource.RLIMIT_NOFILE: (soft, hard)}


@contextmanager
def starting(execution: Execution) -> Iterator[None]:
    """Enters the execution's folder, and words what keeps it from starting."""
    try:
        os.chdir(execution.cwd)
        if execution.stdin:
            os.stat(execution.stdin)
        yield
    except ValueError as error:
        raise CollectorError(f"{execution.argv[0]} cannot be started: {error}") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise CollectorError(f"{execution.argv[0]} cannot be started: {error}") from error
