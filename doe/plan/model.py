"""A checked plan."""

import re
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PrivateAttr,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)

from doe.collectors.sampling.samples import Profiling
from doe.errors import InputError
from doe.plan.command import Command, Script
from doe.plan.design import Design
from doe.plan.document import Document, Location, Mistake
from doe.plan.expression import Value
from doe.plan.factor import Factor
from doe.plan.level import Level
from doe.plan.metric import Metric
from doe.plan.mpi.section import Mpi
from doe.plan.replicates import DEFAULT_REPLICATES, FirstReplicates, Replicates, read_replicates
from doe.plan.section import (
    CommandText,
    Duration,
    ExpressionText,
    OneOrMore,
    PlanSection,
    RequirementText,
    ScriptText,
    TemplateText,
    Text,
)
from doe.plan.space import Space, in_dependency_order
from doe.plan.template import Template
from doe.tables.format import WALL_TIME
from doe.tables.spelling import number_text

MOST_FACTORS = 200

BUILD_DIR = "build_dir"
RUN_DIR = "run_dir"
PLAN_DIR = "plan_dir"
PYTHON = "python"


def _comma_list(typed: Any) -> Any:
    return ",".join(map(str, typed)) if isinstance(typed, list) else typed


def _counters(typed: Any) -> Any:
    """`a, b` is a list too. A comma with no space after it may belong to a native event."""
    if not isinstance(typed, str):
        return typed
    return typed.lower() if typed.lower() in ("auto", "none") else re.split(r",\s+", typed)


def _profiling(typed: Any) -> Profiling:
    if str(typed).lower() == "auto":
        return Profiling.AUTO
    try:
        return Profiling.ALWAYS if TypeAdapter(bool).validate_python(typed) else Profiling.NEVER
    except ValidationError:
        raise ValueError("expected auto, true or false") from None


class Build(PlanSection):
    short_key = "command"

    command: CommandText
    factors: OneOrMore[Text] | None = None
    """The factors of `setup` and `env` that the build depends on. By default, all of them."""


class Service(PlanSection):
    """A server that is started for each run, and of which `command` is the client."""

    command: CommandText
    ready: CommandText
    """Repeated until it succeeds. Only then does the client start."""
    timeout: Duration | None = None
    """The seconds that it may take to get ready. By default the plan's `timeout`, or else 60."""


class Plan(PlanSection):
    """An experiment: a command, the factors to vary, and what to measure."""

    name: Text | None = None
    command: CommandText
    """What is measured. {name} stands for a factor's level."""
    factors: dict[str, Factor] = Field(min_length=1, max_length=MOST_FACTORS)
    derived: dict[str, ExpressionText] = Field({}, max_length=MOST_FACTORS)
    """Placeholders computed from the factors."""
    constraints: OneOrMore[ExpressionText] = ()
    """Conditions that every setting must meet."""
    design: Design = Design()
    replicates: FirstReplicates = DEFAULT_REPLICATES
    """How many times the whole design is run, each time in a new order. `auto` goes on until the answer is clear."""
    seed: NonNegativeInt | None = None
    baseline: dict[str, Text] = {}
    """The levels that tuning has to beat. By default, each factor's first."""

    shell: bool = False
    """Give commands that are strings to bash."""
    cwd: TemplateText | None = None
    env: dict[str, TemplateText] = {}
    setup: OneOrMore[ScriptText] = ()
    """Lines for a login shell, whose environment reaches the build and the run."""
    build: Build | None = None
    templates: dict[str, TemplateText] = {}
    """Each file to write into {run_dir}, and the file to fill it in from."""
    stdin: TemplateText | None = None
    service: Service | None = None
    before: CommandText | None = None
    after: CommandText | None = None
    check: CommandText | None = None
    """Runs after each run; a non-zero exit fails the run."""
    ok_exit: OneOrMore[Annotated[int, Field(ge=0, le=255)]] = (0,)
    cpus: Annotated[TemplateText, BeforeValidator(_comma_list)] | None = None
    """The processors to pin the run to, as in 0-3,8."""
    warmup: NonNegativeInt = 0
    """Unrecorded runs of each setting."""
    timeout: Duration | None = None
    """Seconds."""
    step_timeout: Duration | None = None
    """The seconds that `setup`, a build, a hook or the check may take."""
    keep_run_dir: bool = True
    """Whether what a run leaves in {run_dir} is kept."""
    inputs: OneOrMore[Text] | None = None
    """Globs of files that are part of the program, beside those that it is seen to use."""
    outputs: OneOrMore[Text] = ()
    """Globs of files that are no part of the program, even if it reads them."""
    mpi: Mpi | None = None
    slurm: dict[str, TemplateText] = {}
    """Options of sbatch."""

    counters: Annotated[OneOrMore[Text], BeforeValidator(_counters)] = ("auto",)
    """auto, none, or a list of events."""
    profile: Annotated[Profiling, BeforeValidator(_profiling), WithJsonSchema({"enum": ["auto", True, False]})] = (
        Profiling.AUTO
    )
    """auto samples the measured runs. true adds untimed executions until there are enough samples."""
    metrics: dict[str, Metric] = {}
    response: OneOrMore[Text] = Field((WALL_TIME,), min_length=1)
    maximize: OneOrMore[Text] = ()
    """The responses and metrics for which higher is better."""
    minimize: OneOrMore[Text] = ()
    """Those for which lower is better, although their name or unit is a rate's."""
    require: OneOrMore[RequirementText] = ()
    """Conditions on measurements, which the best setting must meet."""

    _folder: Path = PrivateAttr()
    _document: Document = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._folder, self._document = context["folder"], context["document"]

    @property
    def folder(self) -> Path:
        """Where commands run, unless `cwd` says otherwise. Absolute."""
        return self._folder

    @cached_property
    def blocks(self) -> Replicates:
        """The range of which `replicates` is the first number."""
        return read_replicates(self.document)

    @property
    def source(self) -> str:
        """The file that it was read from, or "plan" if it was made in Python."""
        return self._document.source

    @property
    def document(self) -> dict[str, Any]:
        """The plan as JSON can hold it, every value as typed. `make_plan` turns it back into this plan."""
        return dict(self._document.content)

    def error(self, message: str, *location: str | int) -> InputError:
        """An error that points at a key's line, for mistakes that only a later stage can see."""
        return self._document.error(Mistake(message, *location))

    @cached_property
    def space(self) -> Space:
        return Space(self.factors, self.derived, self.constraints)

    @cached_property
    def formulas(self) -> dict[str, ExpressionText]:
        """The metrics that are formulas, each after those that it uses."""
        formulas = {name: metric.formula for name, metric in self.metrics.items() if metric.formula}
        order = in_dependency_order({name: formula.names for name, formula in formulas.items()}, "metrics")
        return {name: formulas[name] for name in order}

    @cached_property
    def metric_columns(self) -> dict[str, Metric]:
        """The metrics that are a column each, unlike those that read a table of regions."""
        return {name: metric for name, metric in self.metrics.items() if not metric.reads_regions}

    def words(self, setting: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        """What each placeholder stands for in a setting, except {build_dir} and {run_dir}."""
        fixed: dict[str, tuple[str, ...]] = {PYTHON: (sys.executable,), PLAN_DIR: (str(self.folder),)}
        return fixed | {name: _words(value) for name, value in self.space.values(setting).items()}

    @cached_property
    def fillable(self) -> dict[Location, Command | Script | Template | Mpi]:
        """Everything that may name placeholders, by its place in the plan."""
        keys = ("command", "before", "after", "check", "cwd", "stdin", "cpus", "mpi")
        found: dict[Location, Any] = {(key,): getattr(self, key) for key in keys}
        found["build",] = self.build and self.build.command
        if self.service:
            found |= {("service", "command"): self.service.command, ("service", "ready"): self.service.ready}
        found |= {("setup", index): line for index, line in enumerate(self.setup)}
        found |= {
            (key, name): text for key in ("env", "templates", "slurm") for name, text in getattr(self, key).items()
        }
        found |= {("metrics", name, "from"): metric.source for name, metric in self.metrics.items()}
        return {location: text for location, text in found.items() if text}

    def factors_named_in(self, *keys: str) -> tuple[str, ...]:
        """The factors that reach the given top-level keys, directly or through derived values."""
        texts = (text for location, text in self.fillable.items() if location[0] in keys)
        return self.space.factors_behind(name for text in texts for name in text.names)

    def factors_reaching(self, step: str) -> tuple[str, ...]:
        """The factors that `setup` or a hook can see: in its text, its variables, its folder or its build."""
        keys = (step, "setup", "env", "cwd")
        sees_build = any(BUILD_DIR in text.names for location, text in self.fillable.items() if location[0] in keys)
        return self.factors_named_in(*keys, "build") if sees_build or step != "setup" else self.factors_named_in(*keys)

    @cached_property
    def build_factors(self) -> tuple[str, ...]:
        """The factors that the build's product depends on."""
        if self.build is None:
            return ()
        implied = self.factors_named_in("setup", "env") if self.build.factors is None else self.build.factors
        return self.space.factors_behind([*self.factors_named_in("build", "cwd"), *implied])

    @cached_property
    def builds_in_place(self) -> bool:
        """Whether each build overwrites the last one, for want of {build_dir}."""
        reach = (text for location, text in self.fillable.items() if location[0] in ("build", "cwd", "env", "setup"))
        return self.build is not None and not any(BUILD_DIR in text.names for text in reach)

    @property
    def runs_in_run_dir(self) -> bool:
        """Whether each run works in a fresh folder, so that a relative path is its own."""
        return self.cwd is not None and RUN_DIR in self.cwd.names

    @cached_property
    def hardness(self) -> dict[str, int]:
        """For each factor 0 if it changes freely, 1 if it is hard to change, 2 if very hard."""
        hardness = {name: factor.hard_to_change for name, factor in self.factors.items()}
        for name in self.build_factors if self.builds_in_place else ():
            hardness[name] = max(hardness[name], 1)
        # Changing a parent switches its dependent factor on or off, which is a change of that factor.
        for name, parents in reversed(self.space.parents.items()):
            hardness |= {parent: max(hardness[parent], hardness[name]) for parent in parents}
        return hardness


def _words(value: Value) -> tuple[str, ...]:
    if isinstance(value, Level):
        return value.words
    return () if value is None else (number_text(float(value)),)
