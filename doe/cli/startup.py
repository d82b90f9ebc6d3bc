"""Loading libraries is most of a small analysis. The command owns its process, so it can leave out what is waste."""

import atexit
import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

ONLY_CALCULATING = ("analyze", "report", "predict")
"""The commands that measure no program, which would inherit their environment."""
UNUSED_BY_SCIPY = ("f2py", "testing")
"""scipy.special copies every name in NumPy, which loads these: a fifteenth of a small analysis."""


def prepare_process(command: str | None) -> None:
    # Collecting garbage while libraries load, and again at exit, is a seventh of a small analysis.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    if command in ONLY_CALCULATING and "numpy" not in sys.modules:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It would start a thread for each core, and each spins a while.
        for name in UNUSED_BY_SCIPY:
            _load_on_first_use(name)


def _load_on_first_use(name: str) -> None:
    """Put off a part of NumPy, by the recipe in importlib's manual."""
    if (spec := find_spec(f"numpy.{name}")) and spec.loader and spec.name not in sys.modules:
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules["numpy"], name, module)
