"""pyproject.toml declares the libraries that the code uses, and no others."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DISTRIBUTIONS = {
    "markdown_it": "markdown-it-py",
    "PIL": "pillow",
    "pypapi": "python-papi",
    "skfem": "scikit-fem",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
"""Of the modules that are named otherwise."""


def declared(*extras):
    """The libraries of a plain install, with these extras."""
    requirements = PROJECT["dependencies"] + [
        line for name in extras for line in PROJECT["optional-dependencies"][name]
    ]
    return {re.match(r"[\w-]+", line)[0] for line in requirements}


def modules_in(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, level=0):
                yield module
            case ast.Call(ast.Name("find_spec"), [ast.Constant("pypapi" as module)]):
                yield module  # Its compiled part is loaded as a library.


def used(*folders):
    """The libraries that the files in these folders import."""
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    modules = {module.partition(".")[0] for file in files for module in modules_in(file)}
    libraries = modules - sys.stdlib_module_names - {"doe"}
    return {DISTRIBUTIONS.get(module, module.replace("_", "-")) for module in libraries}


def test_a_plain_install_has_what_the_tool_and_its_demo_import_and_no_more():
    # rglob does not enter the folders that are linked into doe/.
    assert used("doe", "analysis", "collectors", "experiments/fem") == declared()


def test_the_extras_are_what_the_other_examples_add():
    assert used("experiments") | declared() == declared("mpi", "opencl")


def test_the_tests_import_only_what_is_declared():
    assert used("tests") <= declared(*PROJECT["optional-dependencies"])
