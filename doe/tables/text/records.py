"""The lines of a program's output as runs. What was printed before a timing holds until it is printed anew."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from doe.tables.roles.hints import guess_scaling
from doe.tables.roles.words import anywhere, words_of
from doe.tables.text.fields import Line, parse_line

SECTION = "section"
PROGRESS = re.compile(anywhere("done|finished|completed?|passed|success(ful(ly)?)?|ok|correct|saved|warning|verified"))
DEEPEST_INDENT = 9
LONGEST_TITLE = 80

Record = dict[str, str]


@dataclass(frozen=True)
class Rows:
    """A table among the lines."""

    records: Sequence[Record]


@dataclass
class _Run:
    """The run that is being read, and the settings that it inherits."""

    context: Record = field(default_factory=dict)
    results: Record = field(default_factory=dict)
    """From the first timing on."""
    fresh: set[str] = field(default_factory=set)
    """The names that were printed since the last run."""

    def ends_before(self, line: Line) -> bool:
        return bool(self.results) and any(name in self.context or name in self.results for name in line.fields)

    def add(self, line: Line) -> None:
        """A setting that is printed anew ends those that were printed beneath it."""
        if self.results:
            self.results.update(line.fields)
            return
        names = list(self.context)
        renewed = [names.index(name) for name, cell in line.fields.items() if self.context.get(name, cell) != cell]
        for name in names[min(renewed, default=len(names)) + 1 :]:
            if name not in self.fresh:
                del self.context[name]
        self.fresh.update(line.fields)
        (self.results if line.timings else self.context).update(line.fields)

    def close(self) -> Iterator[Record]:
        if self.results:
            yield self.context | self.results
            self.results, self.fresh = {}, set()


def records_of(items: Sequence[Line | Rows]) -> Iterator[Record]:
    """A run ends where one of its names comes again. Each row of a table is a run."""
    lines = [item for item in items if isinstance(item, Line)]
    last_timed = max((position for position, line in enumerate(lines) if line.timings), default=0)
    trailing = {name for line in lines[last_timed + 1 :] for name in line.fields}
    run = _Run()
    for item in items:
        if isinstance(item, Rows):
            yield from ({**run.context, **record} for record in item.records)
            run.fresh = set()
            continue
        if run.ends_before(item) or any(_opens_run(name, trailing) for name in item.fields):
            yield from run.close()
        run.add(item)
    yield from run.close()


def _opens_run(name: str, trailing: set[str]) -> bool:
    """A title; or a count of threads or a size, unless the program prints that after its timings."""
    return name.startswith(SECTION) or (guess_scaling(name, numeric=True) is not None and name not in trailing)


def parsed(items: Iterable[str | Rows], *, untimed: bool = False) -> list[Line | Rows]:
    """Each line's fields, under one spelling of each name, with its title as one more field."""
    texts: list[str] = []
    lines: list[Line | Rows] = []
    for item in items:
        found = [item] if isinstance(item, Rows) else parse_line(item, untimed=untimed) if item.strip() else []
        lines += found
        texts += [item if isinstance(item, str) else ""] * len(found)
    timed = Counter(name for line in lines if isinstance(line, Line) for name in line.timings)
    most_runs = sum(isinstance(line, Rows) for line in lines) or max(timed.values(), default=0)
    titles = Counter(line.title for line in lines if isinstance(line, Line))
    spellings: dict[str, str] = {}
    depths: Counter[str] = Counter()
    result: list[Line | Rows] = []
    # Backwards, so that the title nearest to the results is the innermost.
    for text, line in zip(reversed(texts), reversed(lines), strict=True):
        if isinstance(line, Rows) or line.timings:
            depths.clear()
        if isinstance(line, Line):
            fields = {spellings.setdefault(_spelling(name), name): cell for name, cell in line.fields.items()}
            timings = frozenset(spellings[_spelling(name)] for name in line.timings)
            if _is_title(line.title) and titles[line.title] < max(most_runs, 2):
                style = _style(text, line)
                depths[style] += 1
                fields = {f"{SECTION} {style} {depths[style]}": line.title, **fields}
            result.append(Line(fields, timings, line.title))
        else:
            result.append(line)
    return result[::-1]


def _spelling(name: str) -> str:
    """`N` beside `n` are two names; `Time` after `time` is one."""
    return name.casefold() if len(name) > 1 else name


def _is_title(words: str) -> bool:
    return 0 < len(words) <= LONGEST_TITLE and not PROGRESS.fullmatch(words_of(words))


def _style(text: str, line: Line) -> str:
    """What titles of one rank share."""
    start = len(text) - len(text.lstrip())
    marks = "".join(takewhile(lambda sign: not sign.isalnum(), text[start:])).strip()
    # Titles that are centred differ in their indentation.
    return f"{start if start < DEEPEST_INDENT else 0} {marks[:3] or sorted(line.fields)}"


def without_shared_words(titles: Sequence[str]) -> list[str]:
    """`quick` and `merge` of `Running quick now` and `Running merge now`."""
    words = [title.split() for title in set(titles) if title]
    start = _shared(words)
    end = _shared([own[::-1] for own in words])
    if any(len(own) <= start + end for own in words):
        return list(titles)
    return [" ".join(title.split()[start : -end or None]) for title in titles]


def _shared(sentences: Sequence[Sequence[str]]) -> int:
    """How many words all begin with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*sentences, strict=False))))
