"""One binding for every version of PAPI. It uses only what they all lay out alike."""

import ctypes
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from ..errors import CannotCount, Reason
from .events import CLOCK

# From papi.h.
NO_SET = -1
INVALID, NO_EVENT, COMPONENT_DISABLED = -1, -7, -25
INHERIT, INHERIT_ALL = 28, 1
CPU_COMPONENT = 0
FIRST_PRESET, PRESET_CODES = 0x80000000, 128
OPTION_INTS = 1024
"""More room than any version's PAPI_option_t takes."""


class EventInfo(ctypes.Structure):
    """PAPI_event_info_t as far as its native events. Versions differ only in what follows, for which there is room."""

    _fields_ = (
        ("code_symbol_and_descriptions", ctypes.c_char * (4 + 1024 + 64 + 1024)),
        ("component_units_and_types", ctypes.c_char * (4 + 64 + 6 * 4)),
        ("count", ctypes.c_uint),
        ("event_type", ctypes.c_uint),
        ("derived", ctypes.c_char * 64),
        ("postfix", ctypes.c_char * 256),
        ("codes", ctypes.c_uint * 12),
        ("names", ctypes.c_char * 256 * 12),
        ("rest", ctypes.c_char * 2**17),
    )


def find_libpapi() -> str | None:
    """The one that DOE_LIBPAPI names, else the site's, else the copy inside python-papi."""
    return os.environ.get("DOE_LIBPAPI") or next(installed(), None)


def installed() -> Iterator[str]:
    """Each PAPI library on this machine, the preferred one first."""
    from ctypes.util import find_library  # Slow to import, and the launcher never searches.

    prefixes = [os.environ.get(name) for name in ("PAPI_DIR", "PAPI_ROOT", "CONDA_PREFIX")]
    prefixes += [sys.prefix, "/usr/local", "/usr"]
    multiarch = f"lib/{os.uname().machine}-linux-gnu"
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    folders += [f"{prefix}/{lib}" for prefix in prefixes if prefix for lib in ("lib", "lib64", multiarch)]
    for folder in filter(os.path.isdir, folders):
        yield from map(str, sorted(Path(folder).absolute().glob("libpapi.so*")))
    if name := find_library("papi"):
        yield name
    if (package := find_spec("pypapi")) and package.origin:
        yield from map(str, Path(package.origin).parent.glob("_papi*.so"))


class Libpapi:
    def __init__(self, path: str) -> None:
        try:
            self._library = ctypes.CDLL(path)
            self._library.PAPI_strerror.restype = ctypes.c_char_p
        except (OSError, AttributeError) as error:
            raise CannotCount(Reason.BROKEN_LIBPAPI, str(error)) from error
        # It starts only for a caller who names its version, and PAPI 6 tells that only once it has started.
        for major, minor in product(range(5, 16), range(16)):
            if (status := self._library.PAPI_library_init(major << 24 | minor << 16)) != INVALID:
                break
        if status < 0:
            raise CannotCount(Reason.BROKEN_LIBPAPI, self._reason(status))
        self.name = f"PAPI {major}.{minor}"

    def _reason(self, status: int) -> str:
        return bytes(self._library.PAPI_strerror(status) or b"unknown error").decode()

    def call(self, function: str, *arguments: object) -> None:
        """Call `PAPI_function` and check it: after an attach that failed unnoticed, PAPI would count the caller."""
        status = getattr(self._library, f"PAPI_{function}")(*arguments)
        if status == NO_EVENT and function == "add_named_event":
            raise CannotCount(Reason.PAPI_LACKS_EVENT, self.name)
        if status == COMPONENT_DISABLED:
            raise CannotCount(Reason.PAPI_LACKS_PROCESSOR, self.name)
        if status < 0:
            raise CannotCount(Reason.PAPI_REFUSES, self.name, function, self._reason(status))

    def check_processor(self) -> None:
        """Raises `CannotCount` if PAPI has switched off its CPU component, and with it the kernel's own events."""
        if not self.knows(CLOCK):
            raise CannotCount(Reason.PAPI_LACKS_PROCESSOR, self.name)

    def knows(self, name: str) -> bool:
        return not self._library.PAPI_event_name_to_code(name.encode(), ctypes.byref(ctypes.c_int()))

    def definition(self, name: str) -> str:
        """The native events behind a preset, and how PAPI joins them. Any other name is its own definition."""
        code, info = ctypes.c_int(), EventInfo()
        self.call("event_name_to_code", name.encode(), ctypes.byref(code))
        if self._library.PAPI_get_event_info(code, ctypes.byref(info)) < 0 or not code.value & FIRST_PRESET:
            return name
        natives = ", ".join(native.value.decode() for native in info.names[: info.count])
        return f"{(info.postfix or info.derived).decode()}({natives})" if info.count > 1 else natives or name

    def presets(self) -> list[str]:
        """The names of all presets, whether or not this processor has them."""
        name = ctypes.create_string_buffer(1024)
        codes = (ctypes.c_int(FIRST_PRESET + index) for index in range(PRESET_CODES))
        return [name.value.decode() for code in codes if not self._library.PAPI_event_code_to_name(code, name)]


@cache
def load(path: str | None) -> Libpapi:
    if path is None:
        raise CannotCount(Reason.NO_LIBPAPI)
    return Libpapi(path)


class EventSet:
    def __init__(self, library: Libpapi) -> None:
        self._library = library
        self._handle = ctypes.c_int(NO_SET)
        self._size = 0
        self._started = False
        library.call("create_eventset", ctypes.byref(self._handle))

    def follow(self, pid: int) -> None:
        """Count another process, with the threads and children that it starts, instead of this thread."""
        self._library.call("assign_eventset_component", self._handle, CPU_COMPONENT)
        self._library.call("set_opt", INHERIT, (ctypes.c_int * OPTION_INTS)(self._handle.value, INHERIT_ALL))
        self._library.call("attach", self._handle, ctypes.c_ulong(pid))

    def add(self, name: str) -> None:
        self._library.call("add_named_event", self._handle, name.encode())
        self._size += 1

    def start(self) -> None:
        self._library.call("start", self._handle)
        self._started = True

    def read(self) -> list[int]:
        """The counts in the order of adding, or none before the start."""
        if not self._started:
            return []
        counts = (ctypes.c_longlong * self._size)()
        self._library.call("read", self._handle, counts)
        return list(counts)

    def close(self) -> None:
        if self._started:
            self._library.call("stop", self._handle, None)
        self._library.call("cleanup_eventset", self._handle)
        self._library.call("destroy_eventset", ctypes.byref(self._handle))
