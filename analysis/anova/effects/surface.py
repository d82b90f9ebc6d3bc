"""The shape of a response over continuous factors, and its best point (Box and Wilson 1951)."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...linear.arrays import Floats, Ints
from ...linear.coding import AVERAGED, multiply_out
from ..errors.error_model import Misfit
from ..response_model import ResponseModel
from .results import Best, Optimum, Surface

GRID_POINTS = 41
MOST_SURFACE_FACTORS = 4


class ResponseSurface:
    """Points are on the coded scale, where each factor runs from -1 to 1."""

    def __init__(self, model: ResponseModel) -> None:
        self._model, self._coding, self._scale = model, model.coding, model.scale
        self.factors = [
            name for name, labels in self._coding.levels.items() if name in self._coding.continuous and len(labels) > 1
        ]

    def surfaces(self, strongest_first: list[str]) -> tuple[Surface, ...]:
        shown = [name for name in strongest_first if name in self.factors][:MOST_SURFACE_FACTORS]
        axis = np.linspace(-1, 1, GRID_POINTS)
        across, up = np.meshgrid(axis, axis)
        averaged = np.full(len(self._coding.factors), AVERAGED)
        found = []
        for x, y in combinations(sorted(shown, key=self.factors.index), 2):
            heights = self._heights(self._directions(averaged, {x: across.ravel(), y: up.ravel()})).reshape(up.shape)
            found.append(
                Surface((x, y), self._coding.uncode(x, axis), self._coding.uncode(y, axis), self._scale.back(heights))
            )
        return tuple(surface for surface in found if np.isfinite(surface.z).all())

    def optimum(self, best: Best | None) -> Optimum | None:
        """Downhill from the setting with the best fitted value. Categorical and given factors keep their levels.

        There is none if the surface misses its own settings, or promises less than a setting that was run.
        """
        from scipy.optimize import minimize

        errors, structure = self._model.errors, self._model.sample.runs.structure
        settings = errors.fit.layout.settings
        fitted = self._heights(errors.fit.setting_directions(settings))
        start = settings[np.nan_to_num(self._scale.worse * fitted, nan=np.inf).argmin()]
        active = [name for name in self.factors if start[self._coding.factors.index(name)] != AVERAGED]
        free = [name for name in active if not structure.is_given(name)]
        if not free or np.isnan(fitted).all() or isinstance(errors, Misfit):
            return None

        def at(point: Floats) -> Floats:
            return self._directions(start, dict(zip(free, point[:, None], strict=True)))

        def badness(point: Floats) -> float:
            height = self._heights(at(point))[0] - np.nanmean(fitted)
            return float(self._scale.worse * height / (np.nanstd(fitted) or 1))

        first = np.hstack(list(self._coding.columns(start[None], free).values()))[0]
        point = minimize(badness, first, method="L-BFGS-B", bounds=[(-1, 1)] * len(free)).x
        at_edge = tuple(name for name, coded in zip(free, point, strict=True) if abs(coded) > 1 - 1e-6)
        numbers = {name: self._runnable(name, coded) for name, coded in zip(free, point, strict=True)}
        mean, low, high = self._predicted(at(np.array([self._coding.code(*pair) for pair in numbers.items()])))
        if not low >= self._scale.floor or (best and self._scale.worse * (mean - best.winner.mean) > 0):
            return None
        return Optimum({**self._coding.decode(start), **numbers}, mean, low, high, at_edge)

    def _predicted(self, direction: Floats) -> list[float]:
        """The mean at a point, and its interval. Without repeats, the residual may be the surface's own miss there."""
        errors = self._model.errors
        found = errors.estimate(direction, self._model.only)
        if not errors.pure:
            found = replace(found, error=np.sqrt(found.error**2 + errors.run_variance(self._model.column)[0]))
        figures: list[float] = self._scale.back(found.intervals(self._model.options.alpha).ravel()).tolist()
        return figures

    def _runnable(self, factor: str, coded: float) -> float:
        """A factor whose levels are all whole, like threads, takes no fraction."""
        number = float(self._coding.uncode(factor, coded))
        return round(number) if all(float(label).is_integer() for label in self._coding.levels[factor]) else number

    def _directions(self, setting: Ints, moved: Mapping[str, Floats]) -> Floats:
        fit = self._model.errors.fit
        count = max(map(len, moved.values()))
        columns = self._coding.columns(np.tile(setting, (count, 1)), self._coding.factors)
        columns |= {name: values[:, None] for name, values in moved.items()}
        return fit.directions(multiply_out(columns, fit.model.terms, count))

    def _heights(self, directions: Floats) -> Floats:
        return directions @ self._model.errors.coordinates[:, self._model.column]
