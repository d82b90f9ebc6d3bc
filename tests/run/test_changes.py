"""The ordinary ways in which a program changes, and the ordinary things that are no change."""

import json
import os
import sys
import threading
from pathlib import Path

import pytest

import doe
from doe.collectors.observe import tracer
from doe.errors import InputError
from doe.run.changes import digests, lookout
from doe.run.changes.fingerprint import PRODUCT, ProgramChanged, merged

VERSION = {"metrics": {"v": {"pattern": r"v=(\d+)"}}, "response": "v", "shell": True}
PRINTS = '#include <stdio.h>\n{}\nint main(void) {{ printf("v=%d\\n", V); }}\n'
COMPILER = pytest.mark.needs("cc", "make")


@pytest.fixture(autouse=True)
def project(folder, monkeypatch):
    """The plan's folder, so that `..` is outside it."""
    (folder / "project").mkdir()
    monkeypatch.chdir(folder / "project")


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def header_elsewhere(version, _):
    put("../include/v.h", f"#define V {version}\n")
    put("p.c", PRINTS.format("#include <v.h>"))
    return {"build": "cc -I../include p.c -o {build_dir}/p", "command": "{build_dir}/p"}


def source_that_make_found_up_to_date(version, _):
    put("p.c", PRINTS.format(f"#define V {version}"))
    if version == 1:
        os.system("make -s p")
    return {"build": "make p", "command": "./p"}


def source_that_the_build_touches(version, _):
    put("src/deck", f"v={version}\n")
    return {
        "build": "touch src/deck; echo > log; mv log src; cp src/deck {build_dir}",
        "command": "cat {build_dir}/deck",
    }


def library_found_by_rpath(version, _):
    put("../lib/v.c", f"int v(void) {{ return {version}; }}")
    os.system("cc -shared -fPIC ../lib/v.c -o ../lib/libv.so")
    if version == 1:
        put("p.c", PRINTS.format("int v(void);\n#define V v()"))
        os.system("cc p.c -L../lib -lv -Wl,-rpath,$PWD/../lib -o p")
    return {"command": "./p"}


def deck_elsewhere_behind_a_wrapper(version, _):
    put("../decks/a.in", f"v={version}\n")
    put("run.sh", '#!/bin/sh\ncat "$(dirname "$0")/../decks/a.in"\n')
    return {"command": "./run.sh"}


def deck_of_one_setting(version, _):
    put("decks/1", "v=1\n")
    put("decks/2", f"v={version}\n")
    return {"command": "cd decks; n={a}; cat $n"}


def deck_opened_for_update(version, _):
    put("deck", f"v={version}\n")
    return {"command": "cat <> deck"}


def cached_module_elsewhere(version, _):
    put("../lib/pack/m.py", f"V = {version}\n")
    put("p.py", "import sys; sys.path.insert(0, '../lib'); import pack.m; print(f'v={pack.m.V}')")
    os.system(f"{sys.executable} -m compileall -qf ../lib")
    return {"command": "{python} -S p.py"}


def module_cached_under_a_prefix(version, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(Path.cwd().parent / "caches"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    put("m.py", f"print('v={version}')\n")
    return {"command": "{python} -Sc 'import m'"}


def module_of_an_installed_package(version, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    if version == 1:
        os.system(f"{sys.executable} -m venv --without-pip ../env")
    put(f"{next(Path('../env/lib').glob('*/site-packages'))}/pack/__init__.py", f"print('v={version}')\n")
    return {"command": "../env/bin/python -c 'import pack'", "warmup": 1}


def file_that_setup_sources(version, _):
    put("../env.sh", f"export V={version}\n")
    return {"setup": "source ../env.sh", "command": "echo v=$V"}


def script_of_a_hook(version, _):
    put("make_deck", f"echo v={version} > deck\n")
    return {"before": "sh make_deck", "command": "cat deck"}


def link_that_is_moved(version, _):
    put(f"../v{version}/deck", f"v={version}\n")
    Path("current").unlink(missing_ok=True)
    Path("current").symlink_to(f"../v{version}")
    return {"command": "cd current; cat deck"}


def search_path_that_leads_elsewhere(version, monkeypatch):
    put(f"../bin{version}/tool", f"#!/bin/sh\necho v={version}\n")
    monkeypatch.setenv("PATH", f"{Path.cwd().parent}/bin{version}:{os.environ['PATH']}")
    return {"command": "true; tool"}


def file_that_joins_a_glob(version, _):
    put(f"parts/{version}", f"v={version}\n")
    return {"command": "cat parts/* | tail -1"}


def source_of_the_programs_own_cache(version, _):
    put("data", f"v={version}\n")
    put("run.sh", "[ cache -nt data ] || { sleep 0.02; cp data cache; }; cat cache")
    return {"command": "sh run.sh"}


def variable_that_is_newly_set(version, monkeypatch):
    monkeypatch.delenv("MALLOC_ARENA_MAX", raising=False)
    if version > 1:
        monkeypatch.setenv("MALLOC_ARENA_MAX", str(version))
    return {"command": "echo v=${MALLOC_ARENA_MAX:-1}"}


@pytest.mark.parametrize(
    ("program", "named"),
    [
        pytest.param(header_elsewhere, "v.h has changed", marks=COMPILER),
        pytest.param(source_that_make_found_up_to_date, "p.c has changed", marks=COMPILER),
        pytest.param(library_found_by_rpath, "libv.so has changed", marks=COMPILER),
        (source_that_the_build_touches, "src/deck has changed"),
        (deck_elsewhere_behind_a_wrapper, "a.in has changed"),
        (deck_of_one_setting, "decks/2 changed"),
        (deck_opened_for_update, "deck has changed"),
        (cached_module_elsewhere, "m.py has changed"),
        (module_cached_under_a_prefix, "m.py has changed"),
        (module_of_an_installed_package, "__init__.py (has )?changed"),
        (file_that_setup_sources, "env.sh has changed"),
        (script_of_a_hook, "make_deck has changed"),
        (link_that_is_moved, "current/deck has changed"),
        (search_path_that_leads_elsewhere, "PATH/tool has changed"),
        (file_that_joins_a_glob, "parts/22 appeared"),
        (source_of_the_programs_own_cache, "data has changed"),
        (variable_that_is_newly_set, "MALLOC_ARENA_MAX is now set"),
    ],
)
def test_a_changed_program_is_named_and_never_mixed_in(plan, rows, monkeypatch, program, named):
    assert doe.run_plan(plan(**program(1, monkeypatch), **VERSION)).ok == 2
    changed = plan(**program(22, monkeypatch), **VERSION, replicates=2)
    with pytest.raises(InputError, match=named):
        doe.run_plan(changed)
    with pytest.raises(InputError):
        doe.run_plan(changed)
    assert {row["v"] for row in rows()} == {"1"}


def meanwhile(wait_for, action):
    """A shell line that, the second time it is run, waits until someone else has acted."""

    def act():
        wait_for(Path("waiting").exists)
        action()
        Path("acted").touch()

    threading.Thread(target=act, daemon=True).start()
    return "if [ -e once ]; then touch waiting; until [ -e acted ]; do sleep 0.01; done; fi; touch once"


@pytest.mark.parametrize("step", ["setup", "build", "before", "command", "after"])
def test_a_source_saved_during_any_step_stops_the_experiment(plan, rows, wait_for, step):
    put("p.sh", "echo v=1")
    hold = meanwhile(wait_for, lambda: put("p.sh", "echo v=22"))
    keys = {"command": "sh p.sh"} | {step: f"{hold}; sh p.sh {{a}}"}
    with pytest.raises(ProgramChanged, match=r"p\.sh changed"):
        doe.run_plan(plan(**keys, **VERSION, replicates=2))
    assert [row["v"] for row in rows()] == ["1"]


def test_a_source_saved_during_the_first_run_to_read_it_is_not_taken_for_output(plan, rows, wait_for):
    put("once", "")
    put("deck", "v=1")
    hold = meanwhile(wait_for, lambda: put("deck", "v=22"))
    with pytest.raises(ProgramChanged, match="deck changed"):
        doe.run_plan(plan(command=f"cat deck; {hold}", **VERSION))
    assert [row["v"] for row in rows()] == ["1"]


def test_notes_that_someone_reads_and_edits_during_runs_are_no_change(plan, wait_for):
    put("notes.txt", "to do")
    hold = meanwhile(wait_for, Path("notes.txt").read_text)
    assert doe.run_plan(plan(command=hold, shell=True)).ok == 2
    for name in ("once", "waiting", "acted"):
        Path(name).unlink()
    put("notes.txt", "done")
    meanwhile(wait_for, Path("notes.txt").read_text)
    assert doe.run_plan(plan(command=hold, shell=True, replicates=2)).ok == 4


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "echo >> state; wc -l < state"},
        {"command": "n=$(cat state); echo $((n + 1)) > state"},
        {"command": "cat state; [ {a} = 1 ] || echo >> state"},
        {"command": "date +%N > state", "after": "cat state"},
        {"command": "date +%N > state", "before": "cp state backup"},
        {"command": "mkdir -p out; date +%N > out/x; cat out/x", "check": "cat out/x"},
        {"command": "cat state", "before": "date +%N > new; mv new state"},
        {"command": "cat state", "outputs": "sta*"},
    ],
    ids=str,
)
def test_the_programs_own_files_and_a_new_terminal_are_no_change(plan, monkeypatch, keys):
    put("state", "0\n")
    assert doe.run_plan(plan(shell=True, replicates=2, **keys)).ok == 4
    put("state", "7\n")
    monkeypatch.setenv("TERM", "other")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/opt/editor/bin")
    assert doe.run_plan(plan(shell=True, replicates=3, **keys)).ok == 6


def test_a_watched_file_outside_the_project_is_told_by_its_name_alone(plan):
    put("../tools/deep/solve.sh", "#!/bin/sh\n")
    watching = doe.run_plan(plan(command="../tools/deep/solve.sh", factors={"a": [1]}, replicates=1)).watching
    assert "(solve.sh" in watching


def test_a_file_that_is_read_now_and_then_does_not_become_the_program_by_chance(plan):
    put("notes.txt", "to do")
    all_but_the_second = "echo >> count; [ $(wc -l < count) = 2 ] || cat no*.txt"
    keys = {"command": all_but_the_second, "shell": True, "factors": {"a": [1]}, "replicates": 4, "outputs": "count"}
    assert "notes.txt" not in doe.run_plan(plan(**keys)).watching
    put("notes.txt", "done")
    assert doe.run_plan(plan(**keys)).ok == 4


def test_large_data_is_hashed_once_even_across_sessions(plan, monkeypatch):
    with open("data", "wb") as file:
        file.truncate(digests.ALWAYS_HASHED_BYTES + 1)
    hashed, real = [], digests._sha256
    monkeypatch.setattr(digests, "_sha256", lambda path: hashed.append(Path(path).name) or real(path))
    doe.run_plan(plan(command="head -c1 data", replicates=2))
    doe.run_plan(plan(command="head -c1 data", replicates=3))
    assert hashed.count("data") == 1
    os.utime("data", (1, 1))
    assert doe.run_plan(plan(command="head -c1 data", replicates=4)).ok == 8


def test_a_variable_is_stored_only_as_a_digest(plan, monkeypatch):
    monkeypatch.setenv("OMP_PLACES", "made-up-places")
    doe.run_plan(plan())
    text = Path("results.meta.json").read_text()
    assert "$OMP_PLACES" in json.loads(text)["inputs"]
    assert "made-up-places" not in text


def test_where_the_kernel_allows_no_observing_the_named_files_are_still_watched(plan, monkeypatch):
    def refuse():
        raise OSError

    monkeypatch.setattr(lookout, "FolderWatch", refuse)
    monkeypatch.setattr(tracer, "_ptrace", lambda *_: -1)
    put("p.sh", "true")
    assert doe.run_plan(plan(before="true", command="sh p.sh")).ok == 2
    put("p.sh", "true; true")
    with pytest.raises(InputError, match=r"p\.sh has changed"):
        doe.run_plan(plan(before="true", command="sh p.sh", replicates=2))


def test_without_a_tracer_a_hooks_file_is_still_its_product(plan, monkeypatch):
    monkeypatch.setattr(tracer, "_ptrace", lambda *_: -1)
    put("deck", "v=0")
    assert doe.run_plan(plan(before="echo v={a} > deck", command="cat deck", replicates=3, **VERSION)).ok == 6


def test_a_hook_may_use_ptrace_itself(plan):
    traces_itself = "import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"
    assert doe.run_plan(plan(before=["{python}", "-Sc", traces_itself])).ok == 2


def test_jobs_that_saw_two_versions_cannot_be_joined():
    assert merged({"a": "1", "b": "2"}, {"b": PRODUCT, "c": "3"}) == {"a": "1", "b": PRODUCT, "c": "3"}
    with pytest.raises(ProgramChanged, match="a changed"):
        merged({"a": "1"}, {"a": "2"})


def test_a_variable_that_an_import_sets_is_no_change(plan, monkeypatch):
    monkeypatch.delenv("KMP_INIT_AT_FORK", raising=False)
    doe.run_plan(plan())
    monkeypatch.setenv("KMP_INIT_AT_FORK", "FALSE")
    assert doe.run_plan(plan(replicates=2)).new == 2
