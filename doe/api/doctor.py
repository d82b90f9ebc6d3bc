"""`doe doctor`."""

import sys

from doe.errors import NEEDS_LINUX, DoeError
from doe.report.doctor import Diagnosis


def doctor() -> Diagnosis:
    """What this machine can count, what makes it noisy, and how to mend each. Changes nothing."""
    if sys.platform != "linux":
        raise DoeError(NEEDS_LINUX)
    from doe.collectors.counters.survey import survey
    from doe.collectors.machine.description import describe_machine
    from doe.collectors.machine.noise import noise_checks

    machine, found = describe_machine(), survey()
    noise = tuple(noise_checks(machine, found.core_types))
    return Diagnosis(machine, found.papi, found.libpapi, found.counters, found.gaps, noise, found.sampling)
