"""What the command does to its own process stays there."""

import subprocess
import sys

import pytest

PUT_OFF = """
import sys
from doe.cli.startup import prepare_process
prepare_process("analyze")
import numpy, scipy.special
assert "numpy.f2py.crackfortran" not in sys.modules
numpy.testing.assert_allclose(scipy.special.ndtr(0), 0.5)
"""


def test_the_parts_of_numpy_that_are_put_off_load_when_used():
    assert subprocess.run([sys.executable, "-c", PUT_OFF]).returncode == 0


@pytest.mark.parametrize("name", ["OPENBLAS_NUM_THREADS", "ARROW_DEFAULT_MEMORY_POOL"])
def test_a_measured_program_gets_none_of_its_settings(cli, folder, monkeypatch, name):
    monkeypatch.delenv(name, raising=False)
    cli("compare", "--shell", "--replicates", 2, f"echo ${name} >> seen", "true")
    assert set((folder / "seen").read_text().splitlines()) == {""}


def test_a_mistyped_command_is_refused_and_help_lists_them_all(cli):
    assert "No such command" in cli("anlyze", status=2).stderr
    assert all(f"\n  {name} " in cli("--help").stdout for name in ("compare", "import"))
