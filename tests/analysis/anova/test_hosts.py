"""Effects that differ between hosts."""

import numpy as np
import pytest

import doe
from doe.analysis.anova.effects.results import Standing
from doe.analysis.findings import Action


def on_hosts(grid, random, ratios, noise=0.01):
    """`new` takes these times as long as `old`, each on a host of its own."""
    d = grid(rev=["old", "new"], n=2, host=len(ratios), again=3)
    seconds = np.where(d.rev == "new", np.array(ratios)[d.host], 1) * random.lognormal(0, noise, len(d))
    return d.assign(wall_s=seconds, run_host="n" + d.host.astype(str)).drop(columns=["host", "again"])


@pytest.mark.parametrize("ratios", [(1.3, 0.77), (1.3, 1, 0.77, 0.9)])
def test_a_reversal_is_stated_on_each_host(grid, random, ratios):
    findings = doe.analyze(on_hosts(grid, random, ratios))
    effect = findings.responses[0].effect("rev")
    assert effect.standing is Standing.BY_HOST
    found = {pair.where["run_host"]: pair if pair.level == "new" else pair.turned() for pair in effect.by_host}
    assert [found[f"n{at}"].ratio for at in range(len(ratios))] == pytest.approx(ratios, rel=0.02)
    assert "n0" in repr(findings)


def test_one_host_that_reverses_is_named_beside_the_average(grid, random):
    effect = doe.analyze(on_hosts(grid, random, [1.3] * 9 + [0.9])).responses[0].effect("rev")
    assert effect.standing is Standing.DIFFERS
    assert len(effect.by_host) == 10


def test_hosts_that_disagree_call_for_more_hosts_and_noise_for_more_runs(grid, random):
    def steps(table):
        return {step.action: step for step in doe.analyze(table).next_steps if "rev" in step.subjects}

    disagreeing = steps(on_hosts(grid, random, (1.0, 1.01, 1.06), noise=0.003))
    assert set(disagreeing) == {Action.ADD_HOSTS}
    # Differences with a spread of 3.1% need 22 pairs to show 2%, by R's power.t.test.
    assert disagreeing[Action.ADD_HOSTS].count == pytest.approx(22, abs=3)
    assert set(steps(on_hosts(grid, random, (1, 1, 1), noise=0.1))) == {Action.REPLICATE}


def test_hosts_that_agree_are_seldom_said_to_disagree(grid, random):
    d = on_hosts(grid, random, (1, 1, 1)).drop(columns="wall_s")
    columns = {f"y{at}": random.lognormal(0, 0.05, len(d)) for at in range(60)}
    tables = doe.analyze(d.assign(**columns), factors="rev,n", response=list(columns)).responses
    effects = [effect for table in tables for effect in table.effects]
    assert np.mean([effect.varies_by_host for effect in effects]) < 0.1
    assert not any(effect.by_host for effect in effects)
