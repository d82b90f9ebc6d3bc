"""One line of a program's output as named values: `n = 100, time: 3.1 ms`, `quick on 4 threads took 2 s`."""

import re
from typing import NamedTuple

from doe.measure import TIMES, Kind
from doe.tables.parse.header import MEASURED, numbered_headings
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import Hint, hint_of
from doe.tables.roles.words import words_of
from doe.tables.units import Unit, unit_named

LONGEST_LINE = 400
MOST_WORDS = 3
"""In the name of a result that has no unit. More make a sentence."""
UNTIMED_RESULTS = (Hint.NONE, Hint.RESULT)
NAME = "name"
"""The heading for what a line says that it is about."""
CLUTTER = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?[\d.,:+Z-]*+)?|^\[?\d\d:\d\d:\d\d[\d.,]*+\]?(?= +\D)|"
    r"(?:@|\b[Aa]t:?) \d\d:\d\d:\d\d\S*+|"
    r"\b(?:INFO|DEBUG)\b:?|(?:±|\+/-) ?[\d.]++|[~*`\u2248]|\.{3,}+|[=_#-]{3,}+|\(wall clock\)|\(h:mm:ss[^)]*+\)"
)
"""Times of day, levels of logging, spreads and decoration."""
TIME_COMMAND = re.compile(
    r"(?<![\d.])([\d.]++)(?:s )?user ([\d.]++)(?:s )?system (?:([\d:.]++)elapsed.*|\d++% cpu ([\d:.]++) total)"
)
"""As GNU's and zsh's `time` print, with each name after its value."""
FLAG = re.compile(r" --?([a-z][a-z_-]*+) ?(\d++)(?=\s|$)")
PERCENTILE = re.compile(r"\s*+[\d.]++% *+(<=|in)? *+\d")
"""A line of a distribution, as load testers print them."""
SPEEDUP = re.compile("speed_?up")
VALUE = re.compile(
    r"(?<![\w./^-])(?:(?P<duration>(?:\d++h ?)?\d++m ?\d[\d.,]*+s|\d++:\d\d(?::\d\d)?(?:\.\d++)?)|"
    r"(?P<number>-?\d++(?:[.,]\d++)*+(?:[eE][-+]?\d++)?)(?:(?P<gap> *+)(?P<unit>%|[^\W\d_]++(?:/[^\W\d_]++)?))?)"
    r"(?![\w^]|[.-]\w)|(?<==)(?P<word>[^\s,;=|()\[\]]++)"
)
OWN_NAME = re.compile(r" ([A-Za-z]++(?: [A-Za-z]++)?)(?=,|\s*$)")
"""After a further timing, as in `2 ms GPU, 3 ms CPU`, which is then no repeat of the first."""
SEPARATOR = re.compile(r"[,;|()\[\]{}]|\s-\s|-+>|=>|\u2192")
BRACKETED_UNIT = re.compile(r"[(\[](?:in )?([^\s()\[\]]++)[)\]]")
OPTIONAL_PLURAL = re.compile(r"(?<=\d )([^\W\d_]{3,}+)\(s\)")
PAIR_OF_WORDS = re.compile(r"([^:=]{1,40}?) *+[:=]\s*+([^:=]*\w[^:=]*)")
FILLERS = re.compile(r"(?i)(?:^|\s)(?:with|for|of|using|on|in|at|is|was|and|x|de|con|com|para)$")


class Line(NamedTuple):
    fields: dict[str, str]
    timings: frozenset[str]
    """The fields that are a time or a speed."""
    title: str
    """The words that name no value, on a line without timings."""


def parse_line(line: str, *, untimed: bool) -> list[Line]:
    """A value is named by the words before a colon, else by the noun beside it, else by the rest of the line.

    `untimed`: no line names a time or a speed, so a fraction that ends a line is taken for the result.
    """
    if PERCENTILE.match(line):
        return []
    line = FLAG.sub(r" \1=\2", TIME_COMMAND.sub(_spelt_out, line[:LONGEST_LINE]))
    text = BRACKETED_UNIT.sub(_kept_if_unit, OPTIONAL_PLURAL.sub(_as_plural, CLUTTER.sub(" ", line)))
    values: list[tuple[str, str, Unit | None]] = []
    loose: list[str] = []
    position = 0
    while found := VALUE.search(text, position):
        cell, unit, end = _value(found)
        *earlier, before = SEPARATOR.split(text[position : found.start()])
        name, rest, used = _name(before.strip(), text[end:], is_amount=unit is None and cell.isdigit())
        if unit and not name and not values and (suffix := re.match(r" ([a-z]+)(?= \d|$)", text[end:])):
            name, used = suffix[1], suffix.end()
        elif unit and not name and _has_alike(values, unit) and (suffix := OWN_NAME.match(text, end)):
            name, used = suffix[1], suffix.end() - end
        values += _pairs_of_words([*earlier, rest], loose)
        values.append((name, cell, unit))
        position = end + used
    trailing: list[str] = []
    values += _pairs_of_words(SEPARATOR.split(text[position:]), trailing)
    is_timed = any(_is_timing(*value) for value in values)
    return _lines(values, " ".join(loose if is_timed else loose + trailing), untimed=untimed and not trailing)


def _spelt_out(found: re.Match[str]) -> str:
    user, system, real = found[1], found[2], found[3] or found[4]
    return f", real={real if ':' in real else f'{real}s'} user={user}s sys={system}s"


def _as_plural(found: re.Match[str]) -> str:
    """The brackets of `4 thread(s)` hold no unit, as those of `4 time(s)` do."""
    return f"{found[1]}s" if guess_measure(found[1]).kind is Kind.UNKNOWN else found[0]


def _kept_if_unit(found: re.Match[str]) -> str:
    """`Time (ms)` stays one name, where other brackets part the line."""
    return f" {found[1]} " if unit_named(found[1]) else found[0]


def _value(found: re.Match[str]) -> tuple[str, Unit | None, int]:
    """The cell, its unit, and where it ends. A word after a number may be no unit."""
    if found["duration"]:
        return found[0], unit_named("s"), found.end()
    if found["word"] or not found["unit"]:
        return found[0], None, found.end()
    if unit := unit_named(found["unit"]):
        return f"{found['number']} {found['unit']}", unit, found.end()
    if found["gap"]:
        return found["number"], None, found.end("number")
    return found[0], None, found.end()


def _name(before: str, after: str, *, is_amount: bool) -> tuple[str, str, int]:
    """A value's name, the words before it that are left over, and how much of what follows the name took."""
    if before.endswith((":", "=")):
        rest, _, name = before[:-1].rpartition(":")
        words = name.split()
        if before.endswith("=") and words and (not name.endswith(" ") or hint_of(words[-1]) is Hint.SETTING):
            return words[-1], " ".join([rest, *words[:-1]]), 0
        if len(words) > 1 and re.search(r"\s\s|\t", name.strip()):
            *others, name = re.split(r"\s\s+|\t", name.strip())
            rest = " ".join([f"{rest}:" if rest else "", *others])
        return name.strip(), rest, 0
    label, _, before = before.rpartition(":")
    words = before.split()
    if is_amount and words and hint_of(words[-1]) in (Hint.SETTING, Hint.REPETITION):
        return words[-1], " ".join([label, *words[:-1]]), 0
    noun = re.match(r" ([^\W\d_]{3,}+)(?! *=)", after)
    if is_amount and noun and (noun[1].endswith("s") or hint_of(noun[1]) is Hint.SETTING):
        return "threads" if noun[1] == "thread" else noun[1], f"{label} {before}", noun.end()
    return FILLERS.sub("", before.strip()), label, 0


def _pairs_of_words(parts: list[str], loose: list[str]) -> list[tuple[str, str, None]]:
    """Those like `Algorithm: quick sort`. The other parts that hold words are added to `loose`."""
    pairs = []
    for part in parts:
        if found := PAIR_OF_WORDS.fullmatch(part.strip(" \t-#>")):
            pairs.append((found[1], found[2].strip(), None))
        elif re.search(r"\w", part):
            loose.append(FILLERS.sub("", " ".join(part.strip(" \t:=-#>").split())))
    return pairs


def _is_timing(name: str, cell: str, unit: Unit | None) -> bool:
    """A speedup is none: it is printed after the runs that it compares."""
    is_timed = guess_measure(name.replace(".", " "), unit).kind in (*TIMES, Kind.SPEED)
    is_result = hint_of(name) not in (Hint.SETTING, Hint.REMARK) and not SPEEDUP.search(words_of(name))
    return is_timed and cell[:1].isdigit() and is_result


def _lines(values: list[tuple[str, str, Unit | None]], loose: str, *, untimed: bool) -> list[Line]:
    """One line, and one more for each further timing under the same name, as in `3 ms 4 ms 3 ms`."""
    fields: dict[str, str] = {}
    timings: dict[str, Unit | None] = {}
    repeats = []
    for position, (written, cell, unit) in enumerate(values, start=1):
        name = " ".join(written.strip(" \t-#>.:").split())
        is_last = position == len(values) and (bool(name or loose) or len(values) <= 2)
        is_fraction = untimed and is_last and len(name.split()) <= MOST_WORDS and bool(MEASURED.fullmatch(cell))
        is_timing = _is_timing(name, cell, unit) or (is_fraction and (not name or hint_of(name) in UNTIMED_RESULTS))
        if not name and is_timing and (alike := [other for other, own in timings.items() if _are_alike(own, unit)]):
            name = alike[-1]
        if not name and loose and (is_timing or len(values) == 1):
            name, loose = loose, ""
        if not name:
            name = _unnamed(position, unit, is_timing=is_timing)
        if is_timing and name in timings and _are_alike(timings[name], unit):
            repeats.append({name: cell})
            continue
        if name in fields and unit:
            name = f"{name} ({unit.name})"
        if name not in fields:
            fields[name] = cell
            timings |= {name: unit} if is_timing else {}
    if timings and loose.strip():
        fields, loose = {NAME: loose.strip(), **fields}, ""
    return [Line(fields | changed, frozenset(timings), loose.strip()) for changed in ({}, *repeats)]


def _unnamed(position: int, unit: Unit | None, *, is_timing: bool) -> str:
    if unit is None:
        return "value" if is_timing else numbered_headings(position)[-1]
    return {Kind.CLOCK: "time", Kind.MEMORY: "size"}.get(unit.kind, unit.name)


def _are_alike(first: Unit | None, second: Unit | None) -> bool:
    return (first and first.base) == (second and second.base)


def _has_alike(values: list[tuple[str, str, Unit | None]], unit: Unit) -> bool:
    return any(_are_alike(other, unit) for _, _, other in values)
