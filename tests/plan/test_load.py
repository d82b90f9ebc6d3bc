import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import doe

START = "command: run {a}\nfactors:\n  a: [1, 2]\n"
WHOLE = """\
build: {command: "cc {opt} -o {build_dir}/x", factors: [opt]}
command: "{build_dir}/x --tile={tile} {per_rank}"
env: {THREADS: {threads}}
factors:
  format: [csr, bcsr]
  tile: {from: 2, to: 8, times: 2, only_if: "format == 'bcsr'"}
  opt: {levels: {plain: [], native: [-O3, -march=native]}, group: code}
  threads: {levels: [1, 2], hard_to_change: very}
derived: {per_rank: 64 / threads}
constraints: [tile * threads <= 8]
metrics: {ipc: {formula: instructions / cycles}, error: {pattern: 'e=(.*)', take: last}}
"""


@pytest.fixture
def load(write):
    return lambda text, **options: doe.load_plan(write("plan.yaml", text), **options)


def labels(load, levels):
    return load(f"command: run\nfactors:\n  a: {levels}").factors["a"].labels


def test_levels_stay_as_typed(load):
    typed = ("on", "no", "010", "3.10", "3.1", "1:30", "1e3", "None", "null", "~", "2024-01-01")
    assert labels(load, f"[{', '.join(typed)}]") == typed


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("{from: 0.1, to: 0.3, step: 0.1}", "0.1 0.2 0.3"),
        ("{from: 1e3, to: 1e5, times: 10}", "1000 10000 100000"),
        ("{from: 3, to: 1, step: -1}", "3 2 1"),
        ("{from: 0, to: 2}", "0 1 2"),
    ],
)
def test_ranges_are_decimal_and_include_their_end(load, levels, expected):
    assert labels(load, levels) == tuple(expected.split())


def test_a_setting_fills_in_the_command(load):
    plan = load(WHOLE)
    words = plan.words({"format": "csr", "tile": "4", "opt": "native", "threads": "2"}) | {"build_dir": ("b",)}
    assert plan.command.argv(words) == ["b/x", "32"]
    assert plan.build.command.argv(words) == ["cc", "-O3", "-march=native", "-o", "b/x"]
    assert plan.env["THREADS"].fill(words) == "2"
    assert plan.build_factors == ("opt",)


def test_a_formula_may_name_a_counter_that_auto_brings(load):
    plan = load(START + "metrics: {rate: {formula: page-faults/wall_s-a}}")
    assert plan.formulas["rate"].names == ("page-faults", "wall_s", "a")


def test_a_build_in_place_makes_its_factors_hard_to_change(load):
    plan = load("build: make {a}\nenv: {B: '{b}'}\ncommand: x {c}\nfactors: {a: [1, 2], b: [1, 2], c: [1, 2]}")
    assert plan.hardness == {"a": 1, "b": 1, "c": 0}


def test_a_plan_survives_a_round_trip_through_json(load):
    plan = load(WHOLE)
    again = doe.make_plan(plan.folder, **json.loads(json.dumps(plan.document)))
    assert again.document == plan.document
    assert list(again.space.settings()) == list(plan.space.settings())


def test_replaced_levels_keep_their_words_and_conditions(load):
    plan = load(WHOLE, levels={"opt": ["native"], "format": ["csr"], "tile": [3]})
    assert [plan.words(setting)["opt"] for setting in plan.space.settings()] == [("-O3", "-march=native")] * 2


def test_keys_and_choices_may_be_in_any_case_but_names_and_levels_keep_theirs(load):
    plan = load("Command: x {N}\nFACTORS: {N: {Levels: [A, a], Group: Code}}\nDesign: Full\nCounters: None")
    assert (plan.factors["N"].labels, plan.factors["N"].group) == (("A", "a"), "code")
    assert (plan.design.type, plan.counters) == ("full", ("none",))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_on_windows_reads_the_same(load, folder, encoding):
    (folder / "saved.yaml").write_bytes(WHOLE.replace("\n", "\r\n").encode(encoding))
    assert doe.load_plan("saved.yaml").document == load(WHOLE).document


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ("replicate: 3", 4, "Did you mean 'replicates'"),
        ("replicates: many", 4, "'many' should be a valid integer"),
        ("command: again", 4, "given twice"),
        ("check: test {aa}", 4, "Did you mean 'a'"),
        ("check: cat {build_dir}/x", 4, "needs a `build`"),
        ("check: {python} x.py", 4, "quotes"),
        ("design: fractonal", 4, "Did you mean 'fractional'"),
        ("  b: [x, x]", 4, "listed twice"),
        ("  b: 1, 2", 4, "brackets"),
        ("  b: [1, 2\nseed: 1", 4, "brackets"),
        ("  b: {from: 1, to: 1e12}", 4, "at most 100,000 levels"),
        ("  b: {from: 5, to: 1}", 4, "empty"),
        ("  wall_s: [1, 2]", 4, "already used"),
        ("  b: {levels: [1], only_if: c > 0}\n  c: {levels: [1], only_if: b > 0}", 2, "depend on each other"),
        ("  b: [x, y]\nconstraints:\n- a > 0\n- b == x", 7, "goes in quotes"),
        ("  b: [csr, coo]\nconstraints: b == 'crs'", 5, "Did you mean 'csr'"),
        ("  b: [x, y]\nconstraints: b * 2 < 4", 5, "used as a number"),
        ("  b: {levels: {two: [-x, -y]}}\ncheck: make FLAGS={b}", 5, "several arguments"),
        ("constraints: a > 2", 4, "no setting"),
        ("derived:\n  big: 9**9**9", 5, "overflows"),
        ("metrics:\n  m: {pattern: '('}", 5, "regular expression"),
        ("metrics:\n  m: {formula: n}\n  n: {formula: m}", 4, "depend on each other"),
        ("baseline: {a: 3}", 4, "no level '3'"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, rest, line, words):
    with pytest.raises(doe.InputError, match=f"plan.yaml, line {line}:") as caught:
        load(START + rest)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
        "a: &a [*a]",
        "a: " + "[" * 5000,
        "#" * 300_000,
        START + "".join(f"  f{i}: {{from: 1, to: 9000}}\n" for i in range(150)),
    ],
    ids=["aliases", "cycle", "nesting", "size", "levels"],
)
def test_a_plan_past_a_limit_is_refused(load, text):
    with pytest.raises(doe.InputError, match=r"at most|larger than"):
        load(text)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(WHOLE)), st.integers(0, 12), st.text(st.sampled_from("{}[]:,'\"&*- \n0x"), max_size=3))
def test_a_damaged_plan_loads_or_gives_a_message(load, start, length, inserted):
    with contextlib.suppress(doe.InputError):
        assert load(WHOLE[:start] + inserted + WHOLE[start + length :]).factors


@pytest.mark.parametrize(
    ("typed", "first", "most"),
    [("", 3, 3), ("7", 7, 7), ("Auto", 3, 1_000_000), ("{from: 2, to: 40}", 2, 40), ("{to: 9}", 3, 9)],
)
def test_replicates_are_a_number_or_a_range(load, typed, first, most):
    plan = load(f"{START}replicates: {typed}")
    assert (plan.replicates, plan.blocks.first, plan.blocks.most) == (first, first, most)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("replicates: [3, 40]", "`auto`, or a range"),
        ("replicates: 0", "replicates: '0' should be greater than or equal to 1"),
        ("replicates: {from: 5, to: 4}", "at least `from`"),
        ("profile: always", "auto, true or false"),
    ],
)
def test_odd_replicates_and_profiles_are_refused_with_their_line(load, line, said):
    with pytest.raises(doe.InputError, match=f"line 4.*{said}"):
        load(START + line)


@pytest.mark.parametrize(("typed", "meant"), [("AUTO", "auto"), ("yes", "always"), (True, "always"), ("off", "never")])
def test_profile_is_auto_or_any_spelling_of_a_truth_value(typed, meant):
    assert doe.make_plan(command="run", factors={"a": [1, 2]}, profile=typed).profile.value == meant


@pytest.mark.parametrize(
    ("typed", "seconds"), [(90, 90), ("1e1", 10), ("250ms", 0.25), ("2 Minutes", 120), (".5h", 1800)]
)
def test_a_timeout_may_have_a_unit(typed, seconds):
    assert doe.make_plan(command="run {a}", factors={"a": [1, 2]}, timeout=typed).timeout == seconds


@pytest.mark.parametrize("typed", ["5m", "2 GB", "1:30", "0s", "-1 min"])
def test_a_timeout_that_is_no_duration_is_refused(typed):
    with pytest.raises(doe.InputError, match=r"timeout: .*(no duration|greater than 0)"):
        doe.make_plan(command="run {a}", factors={"a": [1, 2]}, timeout=typed)
