"""`queued_s` holds the delay that other programs caused, and nothing of the program's own."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doe.collectors.queueing.gauge import delay_of_tree
from doe.collectors.queueing.timeline import Timeline

MS = 10**6
CPU = {min(os.sched_getaffinity(0))}
THREADS = r"""
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

static void *work(void *ms) {
    struct timespec used;
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < (long)ms);
    return 0;
}

int main(int argc, char **argv) {
    pthread_t threads[8];
    long count = atol(argv[1]), ms = 160 / count;
    for (int at = 1; at < count; at++) pthread_create(threads + at, 0, work, (void *)ms);
    work((void *)ms);
    for (int at = 1; at < count; at++) pthread_join(threads[at], 0);
}
"""


@pytest.fixture(scope="module")
def work(compile_c):
    """Uses 0.16 s of CPU time, on any processor, in as many threads as it is told."""
    return compile_c(THREADS, "-pthread")


@pytest.fixture
def rival():
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as process:
        os.sched_setaffinity(process.pid, CPU)
        yield
        process.kill()


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("script", "alone_s"),
    [("exec {} 1", 0.16), ("{} 1; :", 0.16), ("exec {} 8", 0.16), ("{} 1; sleep 0.2", 0.36)],
)
def test_what_remains_is_the_time_on_an_idle_machine(bench, work, rival, script, alone_s):
    runs = [bench.values("sh", "-c", script.format(work), cpus=CPU) for _ in range(2)]
    remaining = [values["wall_s"] - values["queued_s"] for values in runs]
    assert 0.98 * alone_s < min(remaining) < 1.2 * alone_s
    assert all(values["queued_s"] > 0 for values in runs)


@pytest.mark.parametrize("script", ["while :; do :; done", "(while :; do :; done); :"])
def test_a_run_that_is_stopped_has_its_delay_until_then(bench, rival, script):
    values = bench.passes("sh", "-c", script, cpus=CPU, timeout_s=0.4)[0].values
    assert values["wall_s"] - values["queued_s"] == pytest.approx(values["user_s"] + values["sys_s"], abs=0.02)


@pytest.mark.needs("cc")
def test_without_perf_event_only_a_single_thread_s_delay_is_told(counting, four_counters, monkeypatch, work, rival):
    monkeypatch.setenv("FORBID_PERF_EVENT", "1")
    bench = counting("none")
    values = bench.values(work, 1, cpus=CPU)
    assert values["wall_s"] - values["queued_s"] == pytest.approx(0.16, rel=0.2)
    assert "queued_s" not in bench.values(work, 8, cpus=CPU)


def test_a_storm_of_switches_empties_one_cell_only(bench):
    storm = bench.python("""
        import os
        there, back = os.pipe(), os.pipe()
        reader, writer = (there[0], back[1]) if (child := os.fork()) else (back[0], there[1])
        for _ in range(100_000): os.write(writer, b"x"); os.read(reader, 1)
        if child: os.wait()
        """)
    assert storm["voluntary_switches"] < 50_000 or "queued_s" not in storm
    assert "queued_s" in bench.values("sh", "-c", "seq 1000000 >/dev/null; :", cpus=CPU)


def delay_ms(story, cpus=2, first_waited_ms=0):
    """The certain delay and the doubt, from steps such as `3 out 1`: at 3 ms, thread 1 was pre-empted."""
    timeline = Timeline(1, 0, cpus)
    for step in story.split(","):
        at, what, tid = step.split()
        now, tid = round(float(at) * MS), int(tid)
        match what:
            case "fork":
                timeline.fork(now, tid, 1)
            case "in":
                timeline.switch_in(now, tid)
            case "exit":
                timeline.exit(now, tid)
            case _:
                timeline.switch_out(now, tid, preempted=what == "out")
    return tuple(round(ns / MS) for ns in delay_of_tree(timeline, first_waited_ms * MS))


def test_a_child_s_waits_and_its_shell_s_wait_to_wake_are_certain():
    story = "0 in 1, 1 fork 2, 1 sleep 1, 4 in 2, 10 out 2, 30 in 2, 40 exit 2, 45 in 1, 46 exit 1"
    assert delay_ms(story, first_waited_ms=5) == (3 + 20 + 5, 0)


def test_the_waits_of_parallel_threads_count_once():
    story = "0 in 1, 0 fork 2, 0 in 2, 10 out 1, 10 out 2, 30 in 1, 30 in 2, 40 exit 2, 40 exit 1"
    assert delay_ms(story, first_waited_ms=20) == (20, 0)


def test_threads_in_turn_are_in_doubt_unless_they_have_one_cpu():
    story = "0 in 1, 0 fork 2, 20 sleep 1, 20 in 2, 40 exit 2, 40 in 1, 40 exit 1"
    assert delay_ms(story, cpus=2) == (0, 20)
    assert delay_ms(story, cpus=1) == (0, 0)


def test_a_shell_that_its_child_pre_empts_loses_no_parallel_work():
    story = "0 in 1, 3 fork 2, 3 out 1, 3 in 2, 7 out 2, 7 in 1, 7.1 sleep 1, 7.1 in 2, 20 exit 2, 20 in 1, 20 exit 1"
    assert delay_ms(story, first_waited_ms=4) == (0, 0)


def test_a_delay_that_a_longer_sleep_hides_is_no_delay():
    story = "0 in 1, 0 fork 2, 0 in 2, 0 sleep 1, 10 out 2, 30 in 2, 40 exit 2, 200 in 1, 200 exit 1"
    assert delay_ms(story) == (0, 0)


STEPS = st.tuples(st.integers(0, 80), st.sampled_from(["in", "out", "sleep", "exit"]), st.integers(1, 4))


@given(st.lists(STEPS, min_size=1))
def test_any_records_give_a_delay_within_the_run(steps):
    story = ["0 in 1", "0 fork 2", "0 fork 3", *(f"{at} {what} {tid}" for at, what, tid in sorted(steps))]
    certain, doubt = delay_ms(",".join(story))
    assert 0 <= certain <= max(steps)[0]
    assert doubt >= 0


def test_a_region_that_never_waits_has_a_queued_time_of_its_own(bench, rival):
    code = """if True:
        import doe, time
        with doe.region("nap"): time.sleep(0.01)
        with doe.region("spin"):
            end = time.process_time() + 0.1
            while time.process_time() < end: pass
        """
    values = bench.values(sys.executable, "-c", code, cpus=CPU)
    assert values["spin.wall_s"] - values["spin.queued_s"] == pytest.approx(0.1, rel=0.2)
    assert 0 < values["spin.queued_s"] <= values["queued_s"]
    assert "nap.queued_s" not in values
