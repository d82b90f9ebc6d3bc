"""How well 50 runs map a trade-off: doe's search beside Optuna's, on the same spaces and seeds.

    python benchmarks/tuning_fronts.py [TABLE.csv ...] [--seeds 15] [--tuners NAME,NAME] [--tables-only]

Needs `optuna`. A table holds factors, then `throughput` and `latency`; Apache Storm's are at
github.com/timm/moot. Six made-up kinds of space are added, and LZMA's options as measured here. A score is the
geometric mean, over the true front, of 1 / the worse ratio of the nearest setting tried.
No tuner is charged for a repeated or a forbidden setting.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from tuning_spaces import branching, pipeline, plateau, rugged, service, stencil, xz

import doe
from doe.analysis.tradeoffs.dominance import undominated

BUDGET = 50
MOST_ASKS = 1000
RESPONSES = ["throughput", "latency"]


def made_up(make, seed):
    """Two responses that pull apart on one random surface, and each have another of their own."""
    table = make(seed)
    shared = np.log(table.pop("time"))
    random = np.random.default_rng(seed)
    ranks = table.rank(pct=True).to_numpy()
    first, second = ((ranks - random.random(ranks.shape[1])) ** 2 @ random.exponential(1, ranks.shape[1]) for _ in "ab")
    pull = ranks[:, random.integers(3)] * random.uniform(1, 4)
    latency = 2 * pull + second + shared * random.uniform(-1, 1) + random.normal(0, 0.05, len(table))
    return table.assign(throughput=np.exp(np.minimum(pull, 1.5) - shared - first), latency=np.exp(latency)).dropna()


SPACES = {make.__name__: make for make in (pipeline, plateau, service)}
SPACES |= {make.__name__: partial(made_up, make) for make in (stencil, rugged, branching)}


def with_doe(table, seed, strategy):
    roles = {"factors": list(table.columns.drop(RESPONSES)), "response": RESPONSES, "maximize": ["throughput"]}
    found = doe.tune_replay(table, **roles, budget=BUDGET, strategy=strategy, seed=seed)
    return np.column_stack([[trial.value for trial in found.trials], found.trial_values["latency"]])


def with_optuna(table, seed, sampler):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    factors = table.drop(columns=RESPONSES)
    levels = {name: sorted(set(factors[name].tolist())) for name in factors}
    values = dict(zip(factors.itertuples(index=False, name=None), table[RESPONSES].to_numpy().tolist(), strict=True))
    study = optuna.create_study(
        sampler=getattr(optuna.samplers, sampler)(seed=seed), directions=["maximize", "minimize"]
    )
    tried = {}
    for _ in range(MOST_ASKS):
        trial = study.ask()
        setting = tuple(each[trial.suggest_int(name, 0, len(each) - 1)] for name, each in levels.items())
        if setting in values:
            tried[setting] = values[setting]
        if len(tried) == BUDGET:
            break
        study.tell(trial, values.get(setting, [0, np.inf]))
    return list(tried.values())


TUNERS = {
    "doe model": partial(with_doe, strategy="model"),
    "doe random": partial(with_doe, strategy="random"),
    "Optuna TPE": partial(with_optuna, sampler="TPESampler"),
    "Optuna NSGA-II": partial(with_optuna, sampler="NSGAIISampler"),
}


def coverage(table, tried):
    costs, found = (np.log(values) * [-1, 1] for values in (table[RESPONSES].to_numpy(), tried))
    front = np.unique(costs[undominated(costs)], axis=0)
    return np.exp(-(found[None] - front[:, None]).max(axis=2).min(axis=1).mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--tuners", type=lambda names: names.split(","), default=list(TUNERS))
    parser.add_argument("--tables-only", action="store_true")
    options = parser.parse_args()
    groups = {path: [pd.read_csv(path)] * options.seeds for path in options.tables}
    if not options.tables_only:
        groups |= {name: [make(seed) for seed in range(options.seeds)] for name, make in SPACES.items()}
        # A ratio of sizes counts as one of latencies would.
        measured = xz().eval("throughput = 1 / time").eval("latency = size").drop(columns=["time", "size"])
        groups["xz"] = [measured] * options.seeds
    for group, tables in groups.items():
        for name in options.tuners:
            scores = [coverage(table, TUNERS[name](table, seed)) for seed, table in enumerate(tables)]
            error = np.std(scores, ddof=1) / np.sqrt(len(scores))
            print(f"{name:16}{np.mean(scores):.3f} ± {error:.3f}  {group}", flush=True)
