"""Designed performance experiments: which factors make a program slow, and why."""

from importlib import import_module

__version__ = "0.2.0"

# Loaded on first use, so that a measured program that only marks regions imports nothing heavy.
_HOMES = {
    "DoeError": "errors",
    "InputError": "errors",
    "Plan": "plan.model",
    "analyze": "api.analyze",
    "compare": "api.compare",
    "doctor": "api.doctor",
    "efficiency": "api.efficiency",
    "folded_stacks": "tables.folded",
    "import_tables": "api.import_tables",
    "init": "api.init",
    "load_plan": "plan.load",
    "make_plan": "plan.load",
    "plan_runs": "api.plan_runs",
    "predict": "api.predict",
    "read_prediction": "prediction.stored",
    "read_tuning": "api.tune",
    "region": "collectors.regions.marker",
    "run_function": "api.run_function",
    "run_plan": "api.run_plan",
    "tune_plan": "api.tune",
    "tune_replay": "api.tune",
    "write_report": "api.write_report",
}
__all__ = list(_HOMES)

TYPE_CHECKING = False  # Importing it from typing would cost a measured program several milliseconds.
if TYPE_CHECKING:
    from doe.api.analyze import analyze as analyze
    from doe.api.compare import compare as compare
    from doe.api.doctor import doctor as doctor
    from doe.api.efficiency import efficiency as efficiency
    from doe.api.import_tables import import_tables as import_tables
    from doe.api.init import init as init
    from doe.api.plan_runs import plan_runs as plan_runs
    from doe.api.predict import predict as predict
    from doe.api.run_function import run_function as run_function
    from doe.api.run_plan import run_plan as run_plan
    from doe.api.tune import read_tuning as read_tuning
    from doe.api.tune import tune_plan as tune_plan
    from doe.api.tune import tune_replay as tune_replay
    from doe.api.write_report import write_report as write_report
    from doe.collectors.regions.marker import region as region
    from doe.errors import DoeError as DoeError
    from doe.errors import InputError as InputError
    from doe.plan.load import load_plan as load_plan
    from doe.plan.load import make_plan as make_plan
    from doe.plan.model import Plan as Plan
    from doe.prediction.stored import read_prediction as read_prediction
    from doe.tables.folded import folded_stacks as folded_stacks


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'doe' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"doe.{_HOMES[name]}"), name)
    return value
