"""Whatever a file holds, it is read or refused with a message."""

import os
import random
import re
from pathlib import Path

import pytest

from doe.errors import InputError
from doe.tables.load import load_table

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
SAMPLES = {path.name: path.read_text() for path in sorted((Path(__file__).parent / "samples").iterdir())}
SAMPLES["table.csv"] = "Title\nrun_block,opt,n,y\n" + "".join(f'{i % 2},"O{i % 3}",{i // 6},{i}.5\n' for i in range(12))
SAMPLES["wide.csv"] = "n,cpu_ms,gpu_ms\n" + "".join(f"{2**i},{i}.5 ± 0.1,0:0{i}.25\n" for i in range(5))
SAMPLES["summary.csv"] = "impl,mean,sd,unit,runs\n" + "".join(f"v{i},{i}.5,0.25,ms,5\n" for i in range(4))
SAMPLES["pairs.txt"] = "".join(f"threads={2**i} time={9 - i}.5ms\n" for i in range(5))
SAMPLES["log.txt"] = "".join(
    f"== {i} threads ==\nn: 10, ok\nsolve took {9 - i}.5 ms\nreal 0m{i}.5s\n" for i in range(1, 5)
)
SAMPLES["stacked.md"] = "".join(f"## Mesh {m}\n| n | ms |\n|---|---|\n| 1 | 2.5 |\n| 2 | 4.5 |\n" for m in "ab")
SAMPLES["nested.json"] = '{"a": {"1": {"times": [1.5, 1.6]}, "2": {"times": [2.5]}}, "b": {"1": {"times": [3.5]}}}'
WORDS = ["", "x", "null", "true", "[]", "{}", "1e999", "9" * 400, "-1", "NaN", "é", "\\ud800", "٣", "wall_s"]
PIECES = [*',;\t|"\n\r #{}[]():/%-.', *WORDS, *(f'"{word}"' for word in WORDS)]
VALUES = ["null", "true", "[]", "{}", "[[]]", "[{}]", "0", "-1", "1e999", "9" * 400, "NaN", '""', '"x"', '"\\ud800"']


def damaged(text, chance):
    """Half the time one value or key is exchanged, so that JSON stays whole and reaches its importer."""
    if chance.random() < 0.5:
        found = chance.choice(list(re.finditer(r'"[^"\n]*"|\[[^][{}]*\]|\d[\d.e+-]*', text)))
        return text[: found.start()] + chance.choice(VALUES) + text[found.end() :]
    words = re.findall(r'\s*(?:"[^"\n]*"|[\w.]+|.)|\s+', text)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(words))
        end = start + chance.choice([0, 1, 1, 1, 1, 5, 10_000])
        words[start:end] = [chance.choice(chance.choice([PIECES, words]))]
    return "".join(words)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(folder, name):
    chance, refusals = random.Random(name), []
    for _ in range(ROUNDS):
        Path(name).write_text(damaged(SAMPLES[name], chance), encoding="utf-8")
        try:
            assert len(load_table(name).frame)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) < ROUNDS


@pytest.mark.parametrize(
    ("name", "content"),
    [("deep.json", "[" * 100_000), ("other.json", '{"a": 1}'), ("book.xlsx", "a,b\n1,2\n"), ("long.csv", "1" * 10**6)],
    ids=lambda value: value[:10],
)
def test_a_file_of_another_kind_is_refused_by_name(write, name, content):
    with pytest.raises(InputError, match=name):
        load_table(write(name, content))
