"""Real programs, really sampled, whose time is known to lie in one place."""

import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import doe
from doe.collectors.sampling.python_stacks import PythonLine
from doe.collectors.sampling.samples import Address, Module, Samples
from doe.profile import naming_process
from doe.profile.namer import Namer
from doe.profile.sources import SourceNames
from doe.profile.tally import Site
from doe.tables.load import load_table

SPIN = 'for (long i = 0; i < 60000000; i++) { z = z * z + 1; __asm__ volatile("" : "+r"(z)); }'
C_PROGRAM = f"""\
static inline __attribute__((always_inline)) unsigned long pack(unsigned long z) {{
    {SPIN}
    return z;
}}
__attribute__((noinline)) unsigned long store(unsigned long z) {{ return pack(z); }}
int main(int argc, char **argv) {{ return store(argc) == 7; }}
"""
PACK = Site("pack", "p", "p.c", 2)


def sh(line):
    subprocess.run(line, shell=True, check=True)


def profile_of(command, **keys):
    keys = {"factors": {"a": [1]}, "replicates": 1, "counters": "none"} | keys
    assert not doe.run_plan(doe.make_plan(command=command, **keys), fresh=True).failed
    return load_table("results.csv").profile


def hottest(profile, values=None):
    """The stack that has the most time, outermost first."""
    totals = Counter()
    for frame, value in zip(profile.frame, profile.seconds if values is None else values, strict=True):
        totals[frame] += value if value > 0 else 0
    stack, position = [], totals.most_common(1)[0][0]
    while position >= 0:
        frame = profile.frames[position]
        stack.insert(0, Site(frame.function, frame.module, frame.file, frame.line, frame.interpreted))
        position = frame.caller
    return stack


@pytest.fixture
def program(write):
    write("p.c", C_PROGRAM)
    sh("cc -O2 -g p.c -o p")


@pytest.mark.needs("cc", "objcopy")
@pytest.mark.parametrize(
    "then",
    [
        "true",
        "cc -O2 -g -no-pie p.c -o p",
        "objcopy --only-keep-debug p p.debug && objcopy --strip-all --add-gnu-debuglink=p.debug p",
    ],
)
def test_inlined_code_has_its_own_name_and_line_under_its_caller(program, then):
    sh(then)
    assert hottest(profile_of("./p"))[-2:] == [Site("store", "p", "p.c", 5), PACK]
    assert str(Path.cwd()) not in Path("results.profile.jsonl").read_text()


@pytest.mark.needs("cc", "strip")
def test_stripped_code_gets_no_name_from_an_exported_neighbour(write):
    hidden = f"static __attribute__((noinline)) long hidden(unsigned long z) {{ {SPIN} return z; }}"
    write("lib.c", f"int before(void) {{ return 1; }}\n{hidden}\nlong work(long z) {{ return hidden(z) + 1; }}")
    write("p.c", "long work(long); int main(int c, char **v) { return work(c) == 7; }")
    sh("cc -O1 -fno-toplevel-reorder -shared -fPIC lib.c -o libw.so && strip libw.so && cc p.c ./libw.so -o p")
    assert hottest(profile_of("./p"))[-1] == Site(None, "libw.so")


@pytest.mark.needs("gfortran")
def test_a_fortran_procedure_is_named_with_its_module(write):
    write(
        "p.f90",
        """
        module solver
        contains
          subroutine smooth(x)
            do i = 1, 10000000; x = x * 0.5 + 1; end do
          end subroutine
        end module
        use solver
        x = 1; call smooth(x)
        end
        """,
    )
    sh("gfortran -g p.f90 -o p")
    stack = hottest(profile_of("./p"))
    assert stack[-1] == Site("solver::smooth", "p", "p.f90", 4)
    assert stack[-2].line == 8


@pytest.mark.needs("cc")
def test_each_build_in_place_is_named_before_a_hook_removes_it(write):
    write("p.c", C_PROGRAM)
    steps = {"before": "cc -O2 -g -Dpack={name} p.c -o p", "after": "rm p"}
    profile = profile_of("./p", factors={"name": ["one", "two"]}, **steps)
    for row, name in enumerate(load_table("results.csv").frame["name"]):
        assert hottest(profile, profile.seconds * (profile.row == row))[-1].function == name


@pytest.mark.needs("cc", "valgrind")
def test_simulated_counts_go_to_the_inlined_function_too(write):
    write("p.c", C_PROGRAM.replace("60000000", "1000000"))
    sh("cc -O2 -g p.c -o p")
    profile = profile_of("./p", counters=["sim_instructions"])
    counts = profile.counts["sim_instructions"]
    assert hottest(profile, counts)[-1] == PACK
    assert counts[counts > 0].sum() == load_table("results.csv").frame["sim_instructions"][0]


def test_python_is_told_in_its_own_lines_with_the_routine_beneath(write):
    write(
        "work.py",
        """
        import sys, zlib
        class Größe:
            def count(self):
                for i in range(8_000_000): i % 7
        def squeeze():
            zlib.compress(bytes(range(256)) * 200_000)
        Größe().count() if sys.argv[1] == "count" else squeeze()
        """,
    )
    main, count = Site("<module>", "work.py", "work.py", 7, True), Site("Größe.count", "work.py", "work.py", 4, True)
    assert hottest(profile_of([sys.executable, "work.py", "count"], profile=True)) == [main, count]
    squeezing = hottest(profile_of([sys.executable, "work.py", "squeeze"], profile=True))
    assert squeezing[:2] == [main, Site("squeeze", "work.py", "work.py", 6, True)]
    assert squeezing[-1].module.startswith("libz")


@pytest.mark.needs("node")
def test_a_jits_code_is_named_from_its_map(write):
    write(
        "p.js",
        """
        function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        fib(37);
        require("fs").writeFileSync("pid", String(process.pid));
        """,
    )
    try:
        leaf = hottest(profile_of("node --perf-basic-prof p.js"))[-1]
    finally:
        Path(f"/tmp/perf-{Path('pid').read_text()}.map").unlink()
    assert leaf == Site("fib", "[jit]", "p.js", None, True)


def named(path, inode=0):
    """The functions at all the offsets in the first pages of a file."""
    module = Module(os.path.abspath(path), inode)
    samples = Samples(0.001, Counter({(Address(module, offset),): 1 for offset in range(0, 0x2000, 4)}))
    with closing(Namer(SourceNames(Path.cwd()))) as namer:
        tally = namer.of_samples(samples, 0)
    assert tally.samples.total() == len(samples.stacks)
    return {stack[-1].function for stack in tally.samples}


@pytest.mark.needs("cc")
def test_a_damaged_vanished_or_replaced_binary_gives_unnamed_samples(program):
    whole, noise = Path("p").read_bytes(), random.Random(1)
    assert "pack" in named("p")
    assert named("p", inode=os.stat("p").st_ino + 1) == named("gone") == {None}
    os.mkfifo("pipe")
    assert named("pipe") == {None}
    for content in (b"", whole[:100], whole[:64] + noise.randbytes(len(whole))):
        Path("p").write_bytes(content)
        assert named("p") == {None}


@pytest.mark.needs("cc")
@pytest.mark.parametrize("mishap", ["import os; os.abort()", "import time; time.sleep(600)"])
def test_a_naming_process_that_crashes_or_hangs_costs_only_names(program, monkeypatch, mishap):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    monkeypatch.setattr(naming_process, "_start", lambda: subprocess.Popen([sys.executable, "-c", mishap], **pipes))
    monkeypatch.setattr(naming_process, "LONGEST_ANSWER_S", 0.2)
    assert named("p") == {None}


@pytest.mark.needs("cc")
def test_a_profile_is_set_aside_with_its_table_and_a_retried_run_has_its_own(program):
    plan = doe.make_plan(command="./p; test -d ready -o {a} = 1", shell=True, factors={"a": [1, 2]}, replicates=1)
    doe.run_plan(plan)
    assert len(set(load_table("results.csv").profile.row)) == 1
    Path("ready").mkdir()
    doe.run_plan(plan, retry=True)
    doe.run_plan(doe.make_plan(**plan.document, profile=False), fresh=True)
    assert set(load_table("results.old1.csv").profile.row) == {0, 1}
    assert not Path("results.profile.jsonl").exists()


def test_where_the_response_is_a_regions_only_that_region_is_sampled(write):
    write(
        "work.py",
        """
        import doe
        def read(): sum(i for i in range(3_000_000))
        def solve(): sum(i for i in range(3_000_000))
        read()
        with doe.region("work"): solve()
        """,
    )
    profile = profile_of([sys.executable, "work.py"], response="work.wall_s", profile=True)
    assert {"read", "solve"} & {frame.function for frame in profile.frames} == {"solve"}


def test_the_looks_at_pythons_stack_share_out_each_modules_time():
    python, blas = (Address(Module(path), 0) for path in ("/gone/python3.12", "/gone/libblas.so"))
    solve, scale = ((PythonLine(name, "work.py", 1),) for name in ("solve", "scale"))

    def seconds(looks):
        samples = Samples(0.5, Counter({(python,): 20, (blas,): 80}), Counter(looks))
        tally = Namer(SourceNames(Path.cwd())).of_samples(samples, 0)
        return {"/".join(site.function or site.module for site in stack): s for stack, s in tally.seconds.items()}

    in_blas = {(blas, solve): 3, (blas, scale): 1}
    assert seconds(in_blas | {(python, scale): 7}) == {"solve/libblas.so": 30, "scale/libblas.so": 10, "scale": 10}
    assert seconds(in_blas)["python"] == 10
    assert seconds({(python, ()): 5}) == {"python3.12": 10, "libblas.so": 40}
    assert seconds({}) == {}


@pytest.mark.needs("cc")
def test_the_c_librarys_functions_have_their_public_names(write):
    write("p.c", "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 20000000; i++) free(malloc(8)); }")
    sh("cc -fno-builtin p.c -o p")
    assert ("malloc", "libc.so.6") in {(frame.function, frame.module) for frame in profile_of("./p").frames}


def test_each_regions_effect_is_traced_within_that_region(write):
    write(
        "work.py",
        """
        import sys, doe
        def read(n): sum(i for i in range(n))
        def solve(n): sum([i for i in range(n)])
        with doe.region("input"): read(int(sys.argv[1]))
        with doe.region("work"): solve(int(sys.argv[1]))
        print("printed | ", sys.argv[1])
        """,
    )
    timers = {"wall_s": {"pattern": r"(?P<region>\w+) \| +(\S+)", "unit": "us"}}
    command, factors = [sys.executable, "work.py", "{n}"], {"n": [1000, 3_000_000]}
    profile = profile_of(command, factors=factors, replicates=4, metrics=timers)
    for region, function in {"input": "read", "work": "solve"}.items():
        assert function in [site.function for site in hottest(profile.regions[region])]
        found = doe.analyze("results.csv", response=f"{region}.user_s").hotspots[0]
        assert not found.of_whole_run
        assert all(spot.function.startswith(function) for spot in found.functions if spot.share > 0.2)
    printed = doe.analyze("results.csv", response="printed.wall_s").hotspots[0]
    assert printed.of_whole_run
    assert all(spot.share is None for spot in printed.functions)


def test_a_region_inside_a_measured_function_keeps_its_samples(folder):
    def solve():
        sum(i for i in range(2_000_000))

    def work(n):
        sum(range(n))
        with doe.region("inner"):
            solve()

    doe.run_function(work, {"n": [5_000_000]}, "results.csv", replicates=1, profile=True)
    (name, inner), *others = load_table("results.csv").profile.regions.items()
    assert (name, others) == ("inner", [])
    assert any(site.function.endswith("solve") for site in hottest(inner))
