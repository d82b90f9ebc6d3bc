"""The manual's workflow for CI, step by step, on a repository whose pull request is or is not slower."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

PAGE = Path(__file__).parents[1] / "docs/guides/gate.md"
COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.org commit -qm change"


def bash(script, **options):
    return subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True, **options)


@pytest.mark.needs("git", "make")
@pytest.mark.parametrize(("old", "new", "status", "verdict"), [(0, 0.2, 3, "failed"), (0.2, 0, 0, "passed")])
def test_the_steps_give_the_verdict_and_the_comment(write, folder, old, new, status, verdict):
    for name, text in re.findall(r"^```yaml (\S+)\n(.*?)^```$", PAGE.read_text(), re.MULTILINE | re.DOTALL):
        write(name, text)
    write("Makefile", "solve: solve.sh\n\tinstall solve.sh solve\n")
    write("inputs/small.txt", "1\n")
    write("inputs/large.txt", "1\n2\n")
    bash("git init -q", check=True)
    for seconds in (old, new):
        write("solve.sh", f'#!/bin/sh\ntest -f "$1" && exec sleep {seconds}\n')
        bash(COMMIT, check=True)
    write("tools/pipx", "#!/bin/sh\n").chmod(0o755)
    write("tools/gh", '#!/bin/sh\ncp "$5" posted.md\n').chmod(0o755)

    search_path = os.pathsep.join([str(folder / "tools"), str(Path(sys.executable).parent), os.environ["PATH"]])
    runner = {"PATH": search_path, "GITHUB_ENV": str(write("variables", "")), "GITHUB_STEP_SUMMARY": "summary.md"}
    steps = yaml.safe_load(Path(".github/workflows/performance.yml").read_text())["jobs"]["gate"]["steps"]
    done = []
    for step in filter(lambda step: "run" in step, steps):
        exported = dict(line.split("=", 1) for line in Path("variables").read_text().splitlines())
        done.append(bash(step["run"], env=os.environ | runner | exported | step.get("env", {})))
    assert [step.returncode for step in done] == [0, 0, 0, 0, status], [step.stderr for step in done]
    assert Path("posted.md").read_text() == Path("summary.md").read_text()
    assert Path("posted.md").read_text().startswith(f"### Gate {verdict}")
