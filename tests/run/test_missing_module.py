import sys

import pytest

from doe.run.execute.missing_module import missing_module_advice


def advice(module, python=sys.executable):
    return missing_module_advice(f"ModuleNotFoundError: No module named '{module}'", [python, "work.py"])


@pytest.mark.parametrize(
    ("mark", "command"),
    [
        ("pipx_metadata.json", "pipx inject perfdoe mpi4py"),
        ("uv-receipt.toml", 'uv pip install --python "$(uv tool dir)"/perfdoe mpi4py'),
        ("pyvenv.cfg", "pip install mpi4py"),
    ],
)
def test_the_command_fits_the_installer_and_holds_no_path(write, folder, monkeypatch, mark, command):
    monkeypatch.setattr(sys, "prefix", str(folder / write(f"perfdoe/{mark}", "").parent))
    assert command in advice("mpi4py")
    assert str(folder) not in advice("mpi4py")


def test_an_unknown_module_is_never_taken_for_a_package():
    assert "doe's own Python" in advice("mysolver")
    assert "mysolver" not in advice("mysolver")


def test_another_python_gets_advice_only_about_doe():
    assert "doe init region" in advice("doe", "python3")
    assert advice("numpy", "python3") == ""


def test_a_failed_run_gives_the_advice(cli, write):
    write("plan.yaml", """{command: "{python} -c 'import mysolver{n}'", factors: {n: [1, 2]}, replicates: 1}""")
    assert "doe's own Python" in cli("run", "plan.yaml", status=1).stderr
