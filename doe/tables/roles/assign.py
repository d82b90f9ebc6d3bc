"""Each column's role: from the options, else the meta file, else the table itself."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from doe.errors import InputError
from doe.measure import TIMES
from doe.tables.format import (
    BLOCK,
    DESIGN,
    PLOT,
    RANK,
    RUN_COLUMNS,
    RUN_PREFIX,
    STARTED,
    SUBPLOT,
    SURFACES,
    TRIAL_COLUMNS,
    TUNING,
    WALL_TIME,
)
from doe.tables.options import TableOptions
from doe.tables.parse.columns import find_column, match_name, quantities
from doe.tables.roles.column import Column, determines
from doe.tables.roles.evidence import Evidence, evidence_of
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import COMPARISON, Hint, deviations_of, hint_of
from doe.tables.roles.infer import counts_repeats, infer_factors
from doe.tables.roles.response import infer_response
from doe.tables.roles.words import words_of
from doe.tables.summaries import COUNT, SPREAD
from doe.tables.table import RawTable

MOST_RIVALS_NAMED = 4
COUNTED = {"iterations", "iters", "steps", "bytes", "depth"}


@dataclass(frozen=True)
class Roles:
    factors: list[str]
    response: list[str]
    metrics: list[str]
    maximize: list[str]
    """The columns that the user or the plan declared to be better when higher."""
    minimize: list[str]
    block: str | None
    plots: list[list[str]]
    by: list[str]
    design: str | None
    summary: tuple[str, str] | None = None
    """Where each row gives the response's mean over several runs, the columns of their spread and count."""
    inferred: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def assign_roles(table: RawTable, options: TableOptions) -> Roles:
    return RoleAssigner(table, options).roles()


class RoleAssigner:
    """Hands out the columns, each to one role at most."""

    def __init__(self, table: RawTable, options: TableOptions) -> None:
        self.table, self.options, self.frame = table, options, table.frame
        self.stored = table.meta.roles if table.meta else {}
        self.columns = {name: Column(self.frame, name) for name in self.frame.columns}
        self.design = self.columns[DESIGN].values[0].lower() if DESIGN in self.columns else None
        self.taken: dict[str, str] = {}
        self.response: list[str] = []
        self.inferred: list[str] = []
        self.notes: list[str] = []

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_of(list(self.columns.values()))

    def roles(self) -> Roles:
        options = self.options
        by = self.claim(options.by, "--by")
        blocks = self.claim([options.block] if options.block else [], "--block")
        factors = self.claim(options.factors, "--factors")
        response = self.claim(options.response, "--response")
        metrics = self.claim(options.metrics, "--metrics")
        plots = [self.find(names, "--plot") for names in options.plots]
        if options.baseline_factor:
            (baseline,) = self.find([options.baseline_factor], "--baseline")
            if baseline not in factors:
                factors += self.claim([baseline], "--baseline")
        if options.factors is None:
            factors += self.take(self.stored_names("factors"))
        if options.response is None:
            response = self.take(self.stored_names("response")) or self.infer_response()
        self.response = response
        if options.factors is None:
            blocks = blocks or self.infer_block()
            factors += self.more_factors(factors)
            if "factors" in self.inferred:
                factors.sort(key=list(self.columns).index)
        if options.metrics is None:
            metrics = self.other_measurements(factors, [name for plot in plots for name in plot])
        maximize, minimize = self.directions()
        return Roles(
            factors=factors,
            response=response,
            metrics=metrics,
            maximize=maximize,
            minimize=minimize,
            block=blocks[0] if blocks else self.own_block(),
            plots=plots or self.own_plots(),
            by=by,
            design=self.design,
            summary=self.summary(response),
            inferred=self.inferred,
            notes=self.notes,
        )

    def own_block(self) -> str | None:
        return BLOCK if BLOCK in self.columns and BLOCK not in self.taken else None

    def own_plots(self) -> list[list[str]]:
        """The plots that doe's own columns mark. The ranks of one run share its luck, so that run is a plot too."""
        plots = [[name] for name in (PLOT, SUBPLOT) if name in self.columns]
        if not plots and self.table.origin and RANK in self.stored.get("labels", ()):
            return [[self.table.origin]]
        return plots

    def summary(self, response: list[str]) -> tuple[str, str] | None:
        """The columns of the response's standard deviation and count, if both are beyond doubt."""
        if len(response) != 1 or self.design:
            return None
        if SPREAD in self.columns and COUNT in self.columns:
            return (SPREAD, COUNT) if response == self.stored_names("response") else None
        words = set(words_of(response[0]).split("_"))
        if self.columns[response[0]].hint is Hint.EXTREME or words & {"median", "p50", "best", "total"}:
            return None
        spreads = deviations_of(response[0], self.columns)
        counts = [name for name, column in self.columns.items() if column.hint is Hint.RUN_COUNT and column.is_numeric]
        return (spreads[0], counts[0]) if len(spreads) == len(counts) == 1 else None

    def directions(self) -> tuple[list[str], list[str]]:
        """The columns declared to be better when higher, and when lower."""
        maximize = self.find(self.options.maximize, "--maximize")
        minimize = self.find(self.options.minimize, "--minimize")
        if both := [name for name in maximize if name in minimize]:
            raise InputError(f"{both[0]!r} is in both --maximize and --minimize. Choose one.")
        return maximize + [name for name in self.stored_names("maximize") if name not in minimize], minimize

    def find(self, names: Sequence[str], option: str) -> list[str]:
        return list(dict.fromkeys(find_column(self.frame, name, option) for name in names))

    def claim(self, names: Sequence[str] | None, option: str) -> list[str]:
        """The columns that an option names, which no other option may name."""
        found = self.find(names or (), option)
        if option == "--metrics":
            found = [name for name in found if self.taken.get(name) != "--response"]
        for name in found:
            if self.taken.setdefault(name, option) != option:
                raise InputError(f"{name!r} is in both {self.taken[name]} and {option}. A column has one role.")
        return found

    def take(self, names: Iterable[str]) -> list[str]:
        """Those of the columns that have no role yet, and now have one."""
        free = [name for name in names if name not in self.taken]
        self.taken |= dict.fromkeys(free, "")
        return free

    def stored_names(self, role: str) -> list[str]:
        found = (name if name in self.columns else match_name(name, self.columns) for name in self.stored.get(role, []))
        return [name for name in found if name]

    def free(self) -> list[Column]:
        """Columns without a role."""
        bookkeeping = {
            SPREAD,
            COUNT,
            *RUN_COLUMNS,
            *TRIAL_COLUMNS,
            *self.stored_names("factors"),
            *self.stored_names("labels"),
            *self.table.unit_columns,
        }
        return [
            column
            for name, column in self.columns.items()
            if name not in self.taken and name not in bookkeeping and not self.is_own(name)
        ]

    def is_own(self, name: str) -> bool:
        """Added by doe: a tuning run's phase, or what a file's name said."""
        is_marked = self.design == TUNING and name.startswith(RUN_PREFIX) and guess_measure(name).kind not in TIMES
        return is_marked or name in self.table.named or name == self.table.origin

    def infer_response(self) -> list[str]:
        self.inferred.append("response")
        free = self.free()
        if any(column.name == WALL_TIME for column in free):
            return self.take([WALL_TIME])
        found, rivals = infer_response(free, self.evidence)
        if found is None or (self.design and found.has_levels and self.is_blank(free)):
            raise InputError(
                f"{self.frame.index[0][0]} has no column of measurements. Add one, such as {WALL_TIME}, "
                "or name it with --response."
            )
        if rivals:
            names = " or ".join(rival.name for rival in rivals[:MOST_RIVALS_NAMED])
            option = f"--response {shlex.quote(rivals[0].name)}"
            self.notes.append(f"{found.name} was taken as the response, but {names} may be meant: add {option}")
        return self.take([found.name])

    @staticmethod
    def is_blank(columns: list[Column]) -> bool:
        return all(column.has_levels or len(column.values) == 1 for column in columns)

    def infer_block(self) -> list[str]:
        named = [c for c in self.free() if c.name.lower() in ("block", "replicate") and c.is_label and c.has_levels]
        if not named or BLOCK in self.columns or "factors" in self.stored:
            return []
        self.notes.append(f"{named[0].name} was taken as the block. If it is a factor, name it in --factors.")
        return self.take([named[0].name])

    def more_factors(self, known: list[str]) -> list[str]:
        found = self.take(name for name in self.table.named if hint_of(name) is not Hint.REPETITION)
        if "factors" not in self.stored:
            self.inferred.append("factors")
            found += self.take(self.designed_factors() or self.factor_like(known + found, explain=True))
        origin = self.table.origin
        is_settled = BLOCK in self.columns or self.table.named or origin in self.stored.get("origin", ())
        if origin and not is_settled and self.columns[origin].has_levels:
            varying = [self.columns[name] for name in known + found if len(self.columns[name].values) > 1]
            if not any(determines(self.columns[origin].codes, factor.codes) for factor in varying):
                found += self.take([origin])
        return found

    def designed_factors(self) -> list[str]:
        """In doe's own tables the factors stand before the measurements, however many levels they have."""
        names = list(self.columns)
        if WALL_TIME in names and self.design and STARTED in names:
            end = names.index(WALL_TIME)
        elif self.design in (*SURFACES, TUNING):
            measured = (i for i, name in enumerate(names) if self.taken.get(name) in ("", "--response", "--metrics"))
            end = min(measured, default=0)
        else:
            return []
        return [column.name for column in self.free() if column.name in names[:end]]

    def factor_like(self, known: list[str], *, explain: bool = False) -> list[str]:
        measured = {*self.stored_names("metrics"), *self.table.measured}
        free = [column for column in self.free() if column.name not in measured]
        factors, follows = infer_factors(free, [self.columns[name] for name in known], self.evidence)
        for response in self.response[:1]:
            repeats = [factor for factor in factors if counts_repeats(factor, factors, self.columns[response])]
            factors = [factor for factor in factors if factor not in repeats]
            for name in self.take(repeat.name for repeat in repeats):
                self.notes.append(f"{name} was taken to number the repeats, as {response} does not move with it.")
        if explain:
            chosen = {factor.name for factor in factors}
            if unused := [c.name for c in free if c.name not in chosen and _is_described(c)]:
                listed = (f"{name} (it follows {follows[name]})" if name in follows else name for name in unused)
                self.notes.append(f"Neither factors nor measurements: {', '.join(listed)}.")
        return [factor.name for factor in factors]

    def other_measurements(self, factors: list[str], plot_columns: list[str]) -> list[str]:
        stored = self.take(name for name in self.stored_names("metrics") + self.stored_names("response"))
        if "metrics" not in self.stored:
            self.inferred.append("metrics")
        is_in_doubt = self.options.factors and not all(column.is_plainly_measured for column in self.free())
        if is_in_doubt and "factors" not in self.stored:
            unnamed = self.take(self.designed_factors() or self.factor_like(factors))
            if unnamed := [name for name in unnamed if name not in plot_columns]:
                self.notes.append(f"These look like factors, but are not in --factors: {', '.join(unnamed)}.")
        rest = [c for c in self.free() if c.name not in plot_columns and c.is_measurement and not _is_setting(c)]
        if not self.design and (worded := self.take(c.name for c in rest if _compares_in_words(c))):
            self.notes.append(f"Left out, as not all of their cells are numbers: {', '.join(worded)}.")
        return sorted({*stored, *self.take(column.name for column in rest)}, key=list(self.columns).index)


def _compares_in_words(column: Column) -> bool:
    """Such as `baseline` or `2x slower` under `vs C`. In other measurements a word is a slip, and is refused."""
    return bool(COMPARISON.fullmatch(words_of(column.name)) and quantities(column.frame, column.name).stray.any())


def _is_described(column: Column) -> bool:
    return (not column.is_measurement or _is_setting(column)) and len(column.values) > 1


def _is_setting(column: Column) -> bool:
    """One that is no factor, as a width beside a height. Iterations or bytes that vary may have been counted."""
    if column.hint is Hint.SETTING and column.is_round and not COUNTED.intersection(column.words):
        return True
    return column.hint in (Hint.SETTING, Hint.RUN_COUNT) and not column.varies
