"""A table's rows as the runs of a tuning. A live search, a resumed one and a stored one are all read here."""

import math
from collections.abc import Sequence

from doe.plan.expression import Value
from doe.run.store.journal import Row
from doe.tables.format import BLOCK, BUILD_TIME, HOST, LIMIT, ORDER, PHASE, SPENT_TIME, STATUS, Status
from doe.tables.meta import Meta
from doe.tables.spelling import as_number
from doe.tune.aims import Aims
from doe.tune.domain import SearchDomain
from doe.tune.ledger import Ledger
from doe.tune.run import Phase, Run
from doe.tune.tables.queueing import column_of, queueing_of, unqueued_times


class StrayRow(Exception):
    """A row that no search of this domain can have written."""

    def __init__(self, index: int) -> None:
        self.index = index


def ledger_of(rows: Sequence[Row], domain: SearchDomain, aims: Aims, meta: Meta) -> Ledger:
    ledger = Ledger(domain, aims, queueing_of(rows, aims, meta))
    enter(ledger, rows)
    return ledger


def enter(ledger: Ledger, rows: Sequence[Row]) -> None:
    """Adds the rows in the order in which they were asked for: a cluster's jobs end in any order."""
    if ledger.takes_out_queueing:
        values = unqueued_times(rows, list(ledger.domain.levels))
    else:
        values = column_of(rows, ledger.aims.response)
    for index in column_of(rows, ORDER).argsort(kind="stable").tolist():
        try:
            ledger.add(_run(ledger, rows[index], float(values[index])))
        except (KeyError, ValueError):
            raise StrayRow(index) from None


def _run(ledger: Ledger, row: Row, value: float) -> Run:
    aims, phase, finished = ledger.aims, Phase(row[PHASE]), row[STATUS] == Status.OK
    # A trial that reached the plan's own timeout is ruled out. A baseline that did still gives a least gain.
    is_stopped = row[STATUS] == Status.TIMEOUT and (bool(row.get(LIMIT)) or phase is Phase.BASELINE)
    is_lower_bound = is_stopped and aims.seeks_least_time and not math.isnan(value)
    cells = {name: _cell(row.get(name, "")) for name in (*aims.names, *aims.measures)} | {aims.response: value}
    return Run(
        phase,
        ledger.domain.point(row),
        value if finished or is_lower_bound else math.nan,
        cells if finished and not math.isnan(value) else {},
        is_lower_bound,
        int(row.get(BLOCK) or 1),
        row.get(HOST, ""),
        float(row.get(BUILD_TIME) or math.nan),
        float(row.get(SPENT_TIME) or math.nan),
    )


def _cell(text: str) -> Value:
    number = as_number(text)
    return (text or None) if number is None else number
