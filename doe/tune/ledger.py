"""All the runs of a tuning. Live runs, resumed rows and replays all pass through here."""

import math

from doe.analysis.anova.cleaning.results import Queueing
from doe.tune.aims import Aims
from doe.tune.confirm import Confirmation
from doe.tune.domain import Point, SearchDomain
from doe.tune.history import History
from doe.tune.model.hosts import host_offsets
from doe.tune.race import winner
from doe.tune.run import Phase, Run


class Ledger:
    """Sorts runs into the search's histories and the confirming pairs, and holds each against the requirements."""

    def __init__(self, domain: SearchDomain, aims: Aims, queueing: Queueing | None = None) -> None:
        self.domain, self.aims, self.queueing = domain, aims, queueing
        self.others = {name: History(maximize=each.higher_is_better) for name, each in aims.measures.items()}
        """The search's history on each of `aims.measures`."""
        responses = {name: self.others[name] for name in aims.other_responses}
        self.history = History(maximize=aims.measure.higher_is_better, others=responses)
        self.runs = 0
        """Of every phase."""
        self.trials: list[Run] = []
        """The runs of the search."""
        self.broken_trials: list[int] = []
        self.confirmation = Confirmation()
        self.failed_winners = 0
        """Since the search ended."""
        self._hosts: set[str] = set()

    @property
    def takes_out_queueing(self) -> bool:
        return self.queueing is not None and self.queueing.is_taken_out

    @property
    def winner(self) -> Point | None:
        """Frozen from its first confirming run on."""
        return self.confirmation.point(Phase.WINNER) or winner(self.history)

    def add(self, run: Run) -> None:
        self.runs += 1
        if run.phase is Phase.SEARCH:
            self._add_trial(run)
        elif run.phase is Phase.WINNER:
            self._add_of_winner(run)
        else:
            self._judge(run)
            if self.runs > self.aims.since:
                self.confirmation.add(run)

    def level_hosts(self) -> None:
        """Takes what the nodes differ by out of each response. It fits models, so it is done once a batch."""
        if len(self._hosts) > 1:
            self.history.level_hosts(host_offsets(self.domain, self.history, self.aims.measure))
            for name, history in self.history.others.items():
                history.level_hosts(host_offsets(self.domain, history, self.aims.measures[name]))

    def _add_trial(self, run: Run) -> None:
        self.history.add(run.point, run.value, run.host, is_lower_bound=run.is_lower_bound)
        self.history.spending.add(run.point, run.spent_s, run.build_s)
        for name, history in self.others.items():
            history.add(run.point, run.measured(name), run.host, is_lower_bound=run.is_lower_bound)
        if self._judge(run):
            self.broken_trials.append(len(self.trials))
        self.trials.append(run)
        self._hosts.add(run.host)
        self.confirmation, self.failed_winners = Confirmation(), 0

    def _add_of_winner(self, run: Run) -> None:
        """A winner that fails or breaks a requirement is ruled out, and takes its pairs with it."""
        could_win, is_current = self.history.may_win(run.point), self.runs > self.aims.since
        self._judge(run)
        if run.failed:
            self.history.rule_out(run.point)
        if not self.history.may_win(run.point):
            self.confirmation = Confirmation()
            if could_win and is_current:  # On a cluster, its other pairs were under way already.
                self.failed_winners += 1
        elif is_current:
            self.confirmation.add(run)

    def _judge(self, run: Run) -> bool:
        """Notes the requirements that a run broke, and returns whether there are any."""
        broken = []
        for requirement in self.aims.require if run.cells else ():
            excesses = self.history.excesses.setdefault(requirement.text, {})
            if run.point in excesses and any(run.cells.get(name) is None for name in requirement.names):
                continue  # Its setting has been judged by a run that did measure them.
            excesses[run.point] = max(excesses.get(run.point, -math.inf), requirement.excess(run.cells))
            if not requirement.is_met(run.cells):
                broken.append(requirement.text)
        if broken:
            self.history.broken.setdefault(run.point, set()).update(broken)
        return bool(broken)
