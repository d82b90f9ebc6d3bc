"""Linear algebra on one thread.

Its library's threads spin while they wait. On a busy machine that makes seconds into minutes, and between the runs of
an experiment it would disturb the next.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """For a block or, as a decorator, a function. NumPy must have been imported."""
    with _pools().limit(limits=1):
        yield


@cache
def _pools() -> ThreadpoolController:
    """Finding the libraries takes a third as long as a small analysis, so it is done once."""
    return ThreadpoolController()
