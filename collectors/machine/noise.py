"""What makes a machine's timings vary, and the mend for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

CPU = "/sys/devices/system/cpu"
QUIET_LOAD = 0.7


@dataclass(frozen=True)
class Check:
    name: str
    state: str
    mend: str | None
    """None where all is well, or where the kernel does not tell."""


def noise_checks(machine: Mapping[str, Any], core_types: int) -> list[Check]:
    """From `describe_machine`, and the number of kinds of core that a run may land on."""
    governor, paranoid = machine["governor"], machine["perf_event_paranoid"]
    return [
        _check(
            "governor",
            governor,
            is_noisy=governor != "performance",
            mend="The clock follows the load. Fix it: sudo cpupower frequency-set -g performance",
        ),
        _switch(
            "turbo",
            machine["turbo"],
            mend=f"The clock follows the temperature. As root, write 0 to {CPU}/cpufreq/boost, "
            f"or 1 to {CPU}/intel_pstate/no_turbo.",
        ),
        _switch(
            "SMT",
            machine["smt"],
            mend="Two threads may share a core. Give the plan `cpus` with one CPU of each core (see lscpu -e), "
            f"or as root write off to {CPU}/smt/control.",
        ),
        _check(
            "core types",
            str(max(core_types, 1)),
            is_noisy=core_types > 1,
            mend="A run may land on fast or slow cores. Give the plan `cpus` of one type (see lscpu -e).",
        ),
        _check(
            "load",
            f"{machine['load']:.2f}",
            is_noisy=machine["load"] > QUIET_LOAD,
            mend="Other work is running. Stop it, or ask the cluster for a whole node.",
        ),
        _check(
            "virtual machine",
            "yes" if machine["virtual"] else "no",
            is_noisy=machine["virtual"],
            mend="Other guests share the processor and its caches. Use more replicates, or a bare-metal machine.",
        ),
        _check(
            "perf_event_paranoid",
            None if paranoid is None else str(paranoid),
            is_noisy=(paranoid or 0) > 2,
            mend="It forbids counting to all but root. Allow it: sudo sysctl kernel.perf_event_paranoid=2",
        ),
        _switch(
            "NMI watchdog",
            machine["nmi_watchdog"],
            mend="It holds one hardware counter. Free it: sudo sysctl kernel.nmi_watchdog=0",
        ),
    ]


def _check(name: str, state: str | None, *, is_noisy: bool, mend: str) -> Check:
    if not state:
        return Check(name, "not shown", None)
    return Check(name, state, mend if is_noisy else None)


def _switch(name: str, is_on: bool | None, *, mend: str) -> Check:
    """The check of something that should be off."""
    return _check(name, {True: "on", False: "off", None: None}[is_on], is_noisy=bool(is_on), mend=mend)
