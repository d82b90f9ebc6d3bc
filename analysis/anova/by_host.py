"""Effects that differ between hosts. Their average may be nothing, while on each host they are plain."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from .columns import ColumnFitter
from .distributions import each_of
from .effects.results import Comparison, Effect, Standing, Verdict
from .errors.hosts import AcrossHosts
from .response_model import ResponseModel
from .results import Anova


def with_host_differences(fitter: ColumnFitter) -> dict[str, tuple[Anova, ResponseModel]]:
    """The fitter's responses, with each effect on which the hosts disagree marked, and any reversal stated."""

    @cache
    def on_each_host() -> dict[str, dict[str, Anova]]:
        """By host and response, the analysis of that host's runs alone."""
        runs, options = fitter.runs, fitter.options
        hosts = runs.frame[str(runs.host_column)]
        alpha = each_of(hosts.nunique() * len(runs.structure.factors), options.alpha)
        strict, tables = replace(options, alpha=alpha), {}
        for host in hosts.dropna().unique():
            alone = ColumnFitter(runs.only((hosts == host).to_numpy()), strict, fitter.selective)
            tables[str(host)] = {name: table for name, (table, _) in alone.responses().items()}
        return tables

    found = fitter.responses()
    for name, (table, model) in found.items():
        effects = list(table.effects)
        for at, effect in enumerate(effects):
            if _hosts_disagree(model, effect.factor):
                own = {host: tables[name] for host, tables in on_each_host().items() if name in tables}
                effects[at] = _marked(effect, _reversal(effect.factor, str(fitter.runs.host_column), own))
        found[name] = replace(table, effects=tuple(effects)), model
    return found


def _hosts_disagree(model: ResponseModel, factor: str) -> bool:
    tested = model.errors.fit.hypotheses.get((factor,), np.empty(0))
    return isinstance(model.errors, AcrossHosts) and bool(tested.size and model.errors.disagree(tested)[model.column])


def _marked(effect: Effect, by_host: tuple[Comparison, ...]) -> Effect:
    standing = Standing.BY_HOST if by_host and not effect.is_real else effect.standing
    return replace(effect, standing=standing, varies_by_host=True, by_host=by_host)


def _reversal(factor: str, host_column: str, tables: Mapping[str, Anova]) -> tuple[Comparison, ...]:
    """Each host's comparison of the pair of levels that changes places most; none if no pair was shown to."""
    by_pair: dict[tuple[str, str], list[Comparison]] = {}
    for host, table in tables.items():
        for pair in table.effect(factor).pairs:
            if (pair.reference, pair.level) in by_pair:
                pair = pair.turned()
            by_pair.setdefault((pair.level, pair.reference), []).append(replace(pair, where={host_column: host}))
    reversing = [
        pairs for pairs in by_pair.values() if {Verdict.BETTER, Verdict.WORSE} <= {pair.verdict for pair in pairs}
    ]
    return tuple(max(reversing, key=lambda pairs: np.ptp([pair.size for pair in pairs if pair.differs]), default=()))
