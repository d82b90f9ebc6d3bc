"""`doe.run_function`."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from doe.api.run_plan import DEFAULT_OUTPUT, RunResult
from doe.run.execute.function import function_plan
from doe.run.progress import Watcher, ignore
from doe.run.resume import open_experiment
from doe.run.session import run_session
from doe.run.store.files import WORK_SUFFIX
from doe.tables.format import beside
from doe.tables.options import texts


def run_function(
    function: Callable[..., Any],
    factors: Mapping[str, Any],
    output: str | os.PathLike[str] = DEFAULT_OUTPUT,
    *,
    prepare: Callable[..., Any] | None = None,
    returns: Sequence[str] = (),
    warmup: int = 1,
    fresh: bool = False,
    retry: bool = False,
    max_time: float | None = None,
    progress: Watcher = ignore,
    **keys: Any,
) -> RunResult:
    """Measure one call of a function at each setting, in a new process each time. The same call again resumes.

    A factor's levels are any Python values, in a list or by label, and the function gets those that it has parameters
    for. `prepare` gets them likewise, is not timed, and returns the function's first arguments. `returns` names the
    numbers that the function returns. `warmup` counts untimed calls before the measured one. Unless it is 0, a short
    call is repeated, each time on a fresh input, and the mean is given. `keys` are a plan's other keys,
    such as `replicates`, `env`, `counters` and `timeout`.
    """
    file = beside(Path(output), WORK_SUFFIX) / "function.pickle"
    plan, call = function_plan(function, factors, prepare, warmup, texts(returns), file, keys)
    with open_experiment(plan, output, fresh=fresh) as experiment:
        return RunResult(**vars(run_session(experiment, progress, retry=retry, max_time=max_time, call=call)))
