"""doe's searches beside Optuna's and Kernel Tuner's, on the same spaces, budgets and seeds.

    python benchmarks/tuning.py [TABLE.csv ...] [--seeds 100] [--tuners NAME,NAME] [--cost]

Needs `optuna` and `kernel_tuner`. A table holds whole-number factors and `time`; the ones in the docs are the
convolution kernel's, from github.com/AutoTuningAssociation/benchmark_hub. Three made-up kinds of space and a
measured one are always added. Set OPENBLAS_NUM_THREADS=1, as searches run side by side.
A score is the mean of optimum / best found. No tuner is charged for a repeated or a forbidden setting.
"""

import argparse
import contextlib
import io
import json
import random
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tuning_spaces import branching, nearest_neighbours, rugged, stencil

import doe
from doe.tune.domain import PlanDomain
from doe.tune.history import History
from doe.tune.search import Budget, search

BUDGETS = (50, 100)
MOST_ASKS = 1000


def lookup(table):
    factors = table.drop(columns="time")
    levels = {name: sorted(set(factors[name].tolist())) for name in factors}
    return levels, dict(zip(factors.itertuples(index=False, name=None), table["time"], strict=True))


def with_doe(table, seed, strategy):
    factors = table.columns.drop("time").tolist()
    found = doe.tune_replay(table, factors=factors, response="time", budget=BUDGETS[-1], strategy=strategy, seed=seed)
    return [trial.value for trial in found.trials]


def tpe_study(seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))


def with_optuna(table, seed):
    levels, times = lookup(table)
    study, tried = tpe_study(seed), {}
    while len(tried) < BUDGETS[-1] and len(study.get_trials(deepcopy=False)) < MOST_ASKS:
        trial = study.ask()
        setting = tuple(trial.suggest_categorical(name, each) for name, each in levels.items())
        if setting in times:
            tried[setting] = times[setting]
        study.tell(trial, np.nan_to_num(times.get(setting, np.nan), nan=np.inf))
    return list(tried.values())


def with_kernel_tuner(table, seed, strategy):
    import kernel_tuner

    levels, times = lookup(table)
    results = {
        ",".join(map(str, setting)): dict(zip(levels, setting, strict=True))
        | ({"time": value} if np.isfinite(value) else {"time": "RuntimeFailedConfig"})
        for setting, value in times.items()
    }

    def is_allowed(*setting, **named):
        named = setting[0] if len(setting) == 1 else named
        return (tuple(named[name] for name in levels) if named else setting) in times

    header = {"device_name": "table", "kernel_name": "k", "problem_size": 1, "objective": "time"}
    random.seed(seed)
    np.random.seed(seed)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        cache = Path(folder, "cache.json")
        cache.write_text(json.dumps(header | {"tune_params_keys": [*levels], "tune_params": levels, "cache": results}))
        tried, _ = kernel_tuner.tune_kernel(
            *("k", "__global__ void k() {}", 1, [], levels),
            restrictions=is_allowed,
            strategy=strategy,
            strategy_options={"max_fevals": BUDGETS[-1]},
            cache=str(cache),
            simulation_mode=True,
            quiet=True,
        )
    settings = dict.fromkeys(tuple(result[name] for name in levels) for result in tried)
    return [times[setting] for setting in settings if setting in times]


TUNERS = {
    **{f"doe {name}": partial(with_doe, strategy=name) for name in ("model", "individual", "gde3", "random")},
    "Optuna TPE": with_optuna,
    **{
        f"Kernel Tuner {name}": partial(with_kernel_tuner, strategy=name)
        for name in ("genetic_algorithm", "hybrid_vndx", "bayes_opt")
    },
}


def shares_of_optimum(name, table, seed):
    values = TUNERS[name](table, seed)
    return [table["time"].min() / np.nanmin(values[:budget]) for budget in BUDGETS]


def scores(name, tables_and_seeds):
    with ProcessPoolExecutor() as pool:
        shares = list(pool.map(partial(shares_of_optimum, name), *zip(*tables_and_seeds, strict=True)))
    errors = np.std(shares, axis=0, ddof=1) / np.sqrt(len(shares))
    return "  ".join(f"{mean:.3f} ± {error:.3f}" for mean, error in zip(np.mean(shares, axis=0), errors, strict=True))


def compare(paths, seeds, names):
    measured = {"tables": [*map(pd.read_csv, paths)], "neighbours": [nearest_neighbours()]}
    groups = {name: list(product(tables, range(seeds))) for name, tables in measured.items() if tables}
    # Other spaces than those on which the search was developed.
    for make in (stencil, rugged, branching):
        groups[make.__name__] = [(make(100 + seed), seed) for seed in range(seeds)]
    print(f"{'after 50 and 100 runs':34}" + "".join(f"{name:32}" for name in groups))
    for name in names:
        print(f"{name:34}" + "".join(f"{scores(name, group):32}" for group in groups.values()), flush=True)


def decimal_space(digits):
    factors = {f"f{index}": range(10) for index in range(digits)}
    return factors, PlanDomain(doe.make_plan(command="true", factors=factors).space)


def value(point, response=0):
    """A bowl, with another lowest point for each response."""
    return 1 + sum((at - (index + 4 * response) % 10) ** 2 for index, at in enumerate(point))


def cost_on_a_front(digits, responses):
    """Processor time of each of the 40 choices that follow 100 trials."""
    domain, others = decimal_space(digits)[1], {str(response): History() for response in range(1, responses)}
    history = History(others=others)
    for point in search(domain, history, "model", Budget(140), 0, noisy=False):
        for response, each in enumerate([history, *others.values()]):
            each.add(point, value(point, response))
        if len(history) == 100:
            started = time.process_time()
    milliseconds = 1000 * (time.process_time() - started) / 40
    print(f"10^{digits} settings, 100 trials, {responses} responses: doe {milliseconds:.0f} ms")


def cost_of_choosing(digits):
    """Processor time to pick one of 10^digits settings, after so many trials."""
    factors, domain = decimal_space(digits)

    def ask(trial):
        return value([trial.suggest_int(name, 0, 9) for name in factors])

    for trials in (100, 2000):
        history, study = History(), tpe_study(0)
        for point in search(domain, history, "random", Budget(trials), 0, noisy=False):
            history.add(point, value(point))
            study.enqueue_trial(dict(zip(factors, point, strict=True)))
        study.optimize(ask, trials)
        started = time.process_time()
        for point in search(domain, history, "model", Budget(trials + 40), 0, noisy=False):
            history.add(point, value(point))
        between = time.process_time()
        study.optimize(ask, 40)
        ours, theirs = (1000 * seconds / 40 for seconds in (between - started, time.process_time() - between))
        print(f"10^{digits} settings, {trials} trials: doe {ours:.0f} ms, Optuna TPE {theirs:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--tuners", type=lambda names: names.split(","), default=list(TUNERS))
    parser.add_argument("--cost", action="store_true", help="time the choice of the next setting instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.cost:
        with threadpool_limits(1):  # As in `doe tune`.
            for digits in (4, 12):
                cost_of_choosing(digits)
                cost_on_a_front(digits, 2)
                cost_on_a_front(digits, 3)
    else:
        compare(options.tables, options.seeds, options.tuners)
