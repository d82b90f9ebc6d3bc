import ctypes.util
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from hypothesis import settings

from doe.run.slurm.queue import own_jobs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def installed(name):
    if name == "slurm":
        return os.environ.get("DOE_TEST_SLURM")  # Set by hand, so that no test lands on a real cluster.
    return ctypes.util.find_library(name.removeprefix("lib")) if name.startswith("lib") else shutil.which(name)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for name in marker.args:
            if not installed(name):
                pytest.skip(f"needs {name}")


@pytest.fixture(autouse=True)
def cluster_only_where_needed(request, monkeypatch):
    """doe watches the files that variables name, and the tests on the cluster open this one all the time."""
    if not any("slurm" in marker.args for marker in request.node.iter_markers("needs")):
        monkeypatch.delenv("SLURM_CONF", raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


class Command:
    """The real `doe` command, in its own process."""

    argv = (sys.executable, "-m", "doe")

    def __call__(self, *args, status=0):
        done = subprocess.run([*self.argv, *map(str, args)], capture_output=True, errors="replace", timeout=600)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, status=0):
        return json.loads(self(*args, "--json", status=status).stdout, parse_constant=pytest.fail)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (found := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)
        return found

    return wait


@pytest.fixture
def jobs(folder):
    """This test's active jobs. Nothing is asked of any cluster but the test cluster."""
    settings = Path(os.environ.get("SLURM_CONF", "none"))
    if not (settings.is_file() and "=doe-loopback" in settings.read_text()):
        pytest.skip("needs the test cluster: export SLURM_CONF=$(.ci/slurm start) DOE_TEST_SLURM=1")
    if subprocess.run(["scontrol", "ping"], capture_output=True).returncode:
        pytest.skip("the test cluster does not answer: run .ci/slurm start")

    def active():
        return [job.id for job in own_jobs() if job.active and job.script.is_relative_to(folder)]

    yield active
    if left := active():
        subprocess.run(["scancel", *left], check=True)


@pytest.fixture
def cli(folder):
    return Command()


@pytest.fixture
def write(folder):
    """Writes indented text to a file in the working folder, and returns its path."""

    def write_file(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file


# A stand-in for a processor with four counters, on any machine: each hardware event counts page faults, and each cache
# event stays 0. Everything above the system call is real, libpapi included.
STAND_IN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static char held[4096];
static int holding;

int close(int fd) {
    if (fd >= 0 && fd < 4096 && held[fd]) held[fd] = 0, holding--;
    return ((int (*)(int))dlsym(RTLD_NEXT, "close"))(fd);
}

/* PAPI counts nothing, not even the kernel's events, unless libpfm knows the processor. Here they are its events. */
int pfm_get_pmu_info(int pmu, struct { const char *name, *text; size_t size; int pmu, type; } *info) {
    enum { CORE = 1, UNCORE };
    int status = ((int (*)(int, void *))dlsym(dlopen("libpfm.so.4", RTLD_LAZY), "pfm_get_pmu_info"))(pmu, info);
    if (!status) info->type = strcmp(info->name, "perf") ? UNCORE : CORE;
    return status;
}

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    if (number != SYS_perf_event_open) return real(number, a, b, c, d, e, f);
    if (getenv("FORBID_PERF_EVENT")) return errno = EACCES, -1;
    struct perf_event_attr event = {0};
    memcpy(&event, (void *)a, PERF_ATTR_SIZE_VER0);
    /* As recent kernels do to an ordinary user. */
    if (event.sample_type & PERF_SAMPLE_CALLCHAIN && !event.exclude_callchain_kernel) return errno = EACCES, -1;
    if (event.type == PERF_TYPE_SOFTWARE) return real(number, a, b, c, d, e);
    if (getenv("HIDE_HARDWARE")) return errno = ENOENT, -1;
    if ((int)b > 0 && holding == 4) return errno = EINVAL, -1;
    int dead = event.type == PERF_TYPE_HW_CACHE || (getenv("EMULATE") && event.config > PERF_COUNT_HW_INSTRUCTIONS);
    event.config = dead ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
    event.type = PERF_TYPE_SOFTWARE, event.size = PERF_ATTR_SIZE_VER0, event.config1 = 0;
    long fd = real(number, &event, b, c, d, e);
    if (fd >= 0 && (int)b > 0) held[fd] = 1, holding++;
    return fd;
}
"""


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    def compiled(source, *flags):
        product = tmp_path_factory.mktemp("c") / "product"
        subprocess.run(["cc", "-x", "c", "-", "-o", product, *flags], input=source, text=True, check=True)
        return str(product)

    return compiled


@pytest.fixture(scope="session")
def stand_in_library(compile_c):
    return compile_c(STAND_IN, "-shared", "-fPIC", "-ldl")


@pytest.fixture
def four_counters(stand_in_library, monkeypatch):
    """Meters that are opened from now on see the stand-in processor."""
    monkeypatch.setenv("LD_PRELOAD", stand_in_library)
