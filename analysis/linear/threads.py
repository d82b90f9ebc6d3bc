"""Linear algebra on one thread.

Its library's threads spin while they wait. On a busy machine that makes seconds into minutes, and between the runs of
an experiment it would disturb the next.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
"""What the libraries that NumPy is built with read when they load."""


@contextmanager
def one_thread() -> Iterator[None]:
    """For a block or, as a decorator, a function. NumPy must have been imported."""
    is_limited = all(os.environ.get(name) == "1" for name in THREAD_VARIABLES)
    with nullcontext() if is_limited else _pools().limit(limits=1):
        yield


@cache
def _pools() -> ThreadpoolController:
    """Finding the libraries takes a third as long as a small analysis, so it is done once."""
    return ThreadpoolController()
