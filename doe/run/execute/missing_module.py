"""What to do when a measured program's Python lacks a module.

pipx and uv give doe a Python of its own, so `{python}` has none of the user's packages, and theirs has no doe.
The advice goes into the table's note, which is shared, so it holds no path.
"""

import re
import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

MISSING = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
EXAMPLES_PACKAGES = ("mpi4py", "pyopencl")
"""Only these are named in a command: on PyPI, another module's name may belong to a stranger's package."""


def missing_module_advice(error: str, argv: Sequence[str]) -> str:
    """A sentence for a command that ended with this line of error, or "" if the line says enough."""
    if not (missing := MISSING.search(error)):
        return ""
    module = missing[1]
    if module in ("doe", "doe_region"):
        return "To mark regions in any Python, run `doe init region` beside the program and import doe_region"
    if not any(sys.executable in word for word in argv):
        return ""
    if module in EXAMPLES_PACKAGES:
        return f"Install it for doe's Python: {_install_command(module)}"
    return (
        "{python} is doe's own Python. To use another, write its name or path in the plan. "
        f"To add a package to doe's: {_install_command('PACKAGE')}"
    )


def _install_command(package: str) -> str:
    """The command that adds a package to the environment that doe runs in, by the tool that made it."""
    environment = Path(sys.prefix)
    name = shlex.quote(environment.name)
    if (environment / "pipx_metadata.json").exists():
        return f"pipx inject {name} {package}"
    if (environment / "uv-receipt.toml").exists():
        return f'uv pip install --python "$(uv tool dir)"/{name} {package}'
    pip = "pip" if find_spec("pip") else "uv pip"
    return f"{pip} install {package} (with doe's environment active)"
