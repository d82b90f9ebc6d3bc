"""A table's profiles as folded stacks, which speedscope and flamegraph.pl read."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from doe.analysis.hotspots.functions import frame_name
from doe.analysis.hotspots.profile import NO_CALLER, Frame, Profile
from doe.errors import InputError
from doe.tables.load import load_table
from doe.tables.options import TableOptions, texts
from doe.tables.read import Source

FOLDED_LINE = re.compile(r"\S.* \d+")


def folded_stacks(tables: Source | Sequence[Source], where: str | Sequence[str] = ()) -> str:
    """A line for each setting and stack, with its mean CPU time in microseconds: `rev=new;main;store;pack 12040`.

    `where` chooses rows, as in `doe.analyze`.
    """
    dataset = load_table(tables, TableOptions(where=texts(where)))
    profile = dataset.profile
    if profile is None or np.isnan(profile.seconds).all():
        raise InputError(f"{', '.join(dataset.sources)}: no run has samples. Run the plan with `profile: true`.")
    rows: dict[str, list[int]] = {}
    levels = {name: dataset.frame[name].to_numpy() for name in dataset.structure.factors}
    for row in np.unique(profile.row[profile.seconds > 0]):
        setting = ", ".join(f"{name}={column[row]}" for name, column in levels.items())
        rows.setdefault(_one_frame(setting or "all"), []).append(row)
    stacks = _stacks(profile.frames)
    lines = []
    for setting in sorted(rows):
        means = _mean_microseconds(profile, rows[setting], stacks)
        lines += [f"{setting};{stack} {means[stack]}\n" for stack in sorted(means)]
    return "".join(lines)


def is_folded(text: str) -> bool:
    return all(map(FOLDED_LINE.fullmatch, text.splitlines()))


def _stacks(frames: Sequence[Frame]) -> list[str]:
    stacks: list[str] = []
    for frame in frames:
        name = _one_frame(frame_name(frame))
        stacks.append(name if frame.caller == NO_CALLER else f"{stacks[frame.caller]};{name}")
    return stacks


def _mean_microseconds(profile: Profile, rows: Sequence[int], stacks: Sequence[str]) -> Counter[str]:
    own = np.isin(profile.row, rows) & (profile.seconds > 0)
    seconds = np.bincount(profile.frame[own], profile.seconds[own]) / len(rows)
    means: Counter[str] = Counter()
    for frame in np.flatnonzero(seconds).tolist():
        means[stacks[frame]] += round(1e6 * seconds[frame])
    return +means


def _one_frame(name: str) -> str:
    """The format has no way to escape its separators."""
    return " ".join(name.replace(";", ",").split())
