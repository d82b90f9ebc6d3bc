"""A setting as the arguments, variables and files of one execution."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from doe.collectors.errors import CollectorError
from doe.collectors.execution import Execution
from doe.collectors.machine.kernel_files import parse_cpus
from doe.plan.checks import read_template
from doe.plan.command import Command
from doe.plan.model import RUN_DIR, Plan
from doe.plan.mpi.launch import mpi_launch
from doe.plan.template import Words
from doe.run.execute.environment import Place, Variables, changed, padded
from doe.run.execute.settings import around_itself, known_search_path, plan_variables, telling_settings, working_folder
from doe.run.slurm.options import step_variables

INTERPRETER = re.compile(
    r"(?:(?:ba|da|z|k|t?c)?sh|python|pypy|perl|ruby|node|deno|bun|php|lua(?:jit)?|tclsh|Rscript|julia|octave|java|[gm]?awk)"
    r"[\d.]*t?"
)


def execution_of(
    plan: Plan, words: Words, place: Place, streams: Mapping[str, Path], extra_env: Variables
) -> Execution:
    argv = arguments(plan, plan.command, words, "command")
    launch = mpi_launch(plan, words, place.env)
    return Execution(
        argv=argv,
        env=padded(changed(place.env, {**step_variables(plan, words), **launch.env, **extra_env}), argv),
        cwd=place.cwd,
        stdin=_stdin(plan, words, place.cwd),
        stdout=streams.get("stdout"),
        stderr=streams.get("stderr"),
        timeout_s=plan.timeout,
        cpus=_cpus(plan, words),
        limits=place.limits,
        umask=place.umask,
        mpi_launcher=launch.prefix,
    )


def arguments(plan: Plan, command: Command, words: Words, key: str) -> list[str]:
    if not (argv := command.argv(words)):
        raise plan.error("a level leaves nothing to run", key)
    return _with_programs_from(plan.folder, argv) if plan.runs_in_run_dir else argv


def _with_programs_from(folder: Path, argv: list[str]) -> list[str]:
    """A fresh {run_dir} cannot hold the program, so an executable or a script beside the plan is meant."""
    anchored, wants_script = [], False
    for previous, word in zip(["", *argv], argv, strict=False):
        is_output = previous in ("-o", "--out", "--output")
        is_file = not is_output and os.path.isfile(folder / word)
        anchored.append(str(folder / word) if is_file and (wants_script or os.access(folder / word, os.X_OK)) else word)
        if INTERPRETER.fullmatch(os.path.basename(word)):
            wants_script = True
        elif is_file or word == "-c":
            wants_script = False
    return anchored


def pasteable(plan: Plan, words: Words, place: Place, *, with_build: bool = False) -> str:
    """The execution as a line for a shell. It is stored and shown, so an inherited value stays `$NAME`."""
    execution = execution_of(plan, words, place, {}, {})
    own = plan_variables(plan, words, os.environ)
    exports, unset, assignments = [], [], []
    for name, value in (own | dict(mpi_launch(plan, words, place.env).env)).items():
        if value is None:
            if name in os.environ:
                unset += ["-u", shlex.quote(name)]
        elif value == execution.env.get(name):
            assignments.append(_assignment(plan, words, name, value))
        else:  # `setup` adds to it.
            exports.append(f"export {_assignment(plan, words, name, value)}")
    variables = ["env", *unset, *assignments] if unset or assignments else []

    def typed(argv: Sequence[str]) -> str:
        return " ".join([*variables, shlex.join(argv)])

    build = [typed(plan.build.command.argv(words))] if with_build and plan.build else []
    pinning = ["taskset", "-c", ",".join(map(str, sorted(execution.cpus)))] if execution.cpus else []
    line = typed([*pinning, *execution.mpi_launcher, *execution.argv])
    if execution.stdin:
        line += f" < {shlex.quote(str(execution.stdin))}"
    if service := plan.service:
        server, ready = (typed(arguments(plan, each, words, "service")) for each in (service.command, service.ready))
        line = f"({server} & trap 'kill $!; wait' EXIT; until {ready}; do sleep 0.1; kill -0 $! || exit; done; {line})"
    change_folder = [] if place.cwd == Path.cwd() else [f"cd {shlex.quote(str(place.cwd))}"]
    return " && ".join([*change_folder, *exports, *(step.fill(words) for step in plan.setup), *build, line])


def _assignment(plan: Plan, words: Words, name: str, value: str) -> str:
    parts = around_itself(plan, name, plan.env[name].fill(words)) if name in plan.env else []
    if len(parts) < 2:
        return shlex.quote(f"{name}={value}")
    return f"{name}=" + f'"${name}"'.join(part and shlex.quote(part) for part in parts)


def write_templates(plan: Plan, words: Words, run_dir: Path) -> None:
    for name in plan.templates:
        # Where the command runs in {run_dir}, the files to fill in from still lie beside the plan.
        template = read_template(plan, name, {**words, RUN_DIR: (".",)})
        (run_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (run_dir / name).write_bytes(template.fill(words).encode(errors="surrogateescape"))


def uses_run_dir(plan: Plan) -> bool:
    return bool(plan.templates) or any(RUN_DIR in text.names for text in plan.fillable.values())


def host_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename


def check_before_running(plan: Plan) -> None:
    """Find now what would otherwise stop the experiment halfway. What an earlier step may provide has to wait."""
    _check_command_exists(plan)
    for name in plan.templates:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise plan.error("this is written into {run_dir}, so give a name within it", "templates", name)
    if not (plan.cpus or plan.stdin or plan.templates):
        return
    for words in telling_settings(plan, "cpus", "stdin", "templates", "cwd"):
        _cpus(plan, words)
        if not (plan.build or plan.setup or plan.before):
            for name in plan.templates:
                read_template(plan, name, {**words, RUN_DIR: (".",)})
            if not plan.templates:
                _stdin(plan, words, working_folder(plan, words))


def _check_command_exists(plan: Plan) -> None:
    """Where nothing that runs earlier could provide it, a missing executable is a mistake in the plan."""
    if plan.build or plan.setup or plan.before or plan.templates or plan.mpi or plan.factors_named_in("cwd"):
        return
    starts = {argv[0]: words for words in telling_settings(plan, "command") if (argv := plan.command.argv(words))}
    for program, words in starts.items():
        cwd, search_path = working_folder(plan, words), known_search_path(plan, words)
        if not (search_path and cwd.is_dir()):
            continue
        if not shutil.which(cwd / program if "/" in program else program, path=search_path):
            mend = "Mend its name, or PATH."
            if (cwd / program).is_file():
                mend = f"Write ./{program}." if os.access(cwd / program, os.X_OK) else f"Try `chmod +x {program}`."
            raise plan.error(f"there is no program {program!r} to run in {cwd}. {mend}", "command")


def _stdin(plan: Plan, words: Words, cwd: Path) -> Path | None:
    if not (plan.stdin and (name := plan.stdin.fill_or_drop(words))):
        return None
    folders = [cwd, plan.folder] if plan.runs_in_run_dir else [cwd]
    for path in (folder / name for folder in folders):
        if path.exists() and not path.is_dir():
            return path
    raise plan.error(f"there is no file {cwd / name}", "stdin")


def _cpus(plan: Plan, words: Words) -> set[int] | None:
    if not (plan.cpus and (text := plan.cpus.fill_or_drop(words))):
        return None
    try:
        cpus = parse_cpus(text)
    except CollectorError as error:
        raise plan.error(str(error), "cpus") from None
    # The kernel would drop the others silently, and the level would not be what it says.
    if missing := cpus - (allowed := os.sched_getaffinity(0)):
        choices = ",".join(map(str, sorted(allowed)))
        raise plan.error(f"processor {min(missing)} is not available here. Choose from: {choices}.", "cpus")
    return cpus
