"""Loading libraries is most of a small analysis. The command owns its process, so it can leave out what is waste."""

import atexit
import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

ONLY_CALCULATING = ("analyze", "report", "predict")
"""The commands that measure no program, which would inherit their environment."""
UNUSED_BY_SCIPY = ("f2py", "testing", "fft", "char", "strings", "ctypeslib")
"""scipy.special copies every name in NumPy, which loads these: a fifteenth of a small analysis."""
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
"""From malloc.h."""
LARGEST_KEPT, MOST_KEPT = 32 << 20, 1 << 30
"""In bytes: the largest block that glibc can be told to keep, and the free memory that it may keep in all."""


def prepare_process(command: str | None) -> None:
    # Collecting garbage while libraries load, and again at exit, is a seventh of a small analysis.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    if command in ONLY_CALCULATING and "numpy" not in sys.modules:
        from doe.analysis.linear.threads import THREAD_VARIABLES

        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))  # A thread for each core would start, and spin a while.
        _keep_freed_memory()
        for name in UNUSED_BY_SCIPY:
            _load_on_first_use(name)


def _keep_freed_memory() -> None:
    """glibc gives each large array back to the kernel, which clears it for the next: a tenth of a large analysis."""
    import ctypes

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # So that Arrow and NumPy reuse each other's.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT)
        mallopt(M_TRIM_THRESHOLD, MOST_KEPT)


def _load_on_first_use(name: str) -> None:
    """Put off a part of NumPy, by the recipe in importlib's manual."""
    if (spec := find_spec(f"numpy.{name}")) and spec.loader and spec.name not in sys.modules:
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules["numpy"], name, module)
