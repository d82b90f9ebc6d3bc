"""Submits blocks as a job array, through submitit."""

import json
import os
import re
import secrets
import time
from collections.abc import Mapping

from doe.errors import InputError
from doe.plan.model import Plan
from doe.run.execute.turns import runs_share_files
from doe.run.experiment import Experiment
from doe.run.interruption import undisturbed
from doe.run.loop import RunBatch
from doe.run.slurm.collect import CLUSTER_FILE, block_table
from doe.run.slurm.job import BlockJob
from doe.run.slurm.options import ON, Options, long_name
from doe.run.slurm.variables import plan_has_last_word
from doe.run.store.files import OPEN_SUBMISSION, Files
from doe.tables.meta import replace_file

MOST_BLOCKS_IN_AN_ARRAY = 1000
"""Slurm's default MaxArraySize is 1001."""


Blocks = Mapping[int, RunBatch]


def check_paths(files: Files) -> None:
    """sbatch reads `%j` and its like in the path of a log and drops a backslash, and submitit writes only text."""
    if odd := re.search(r"[%\\\n\udc80-\udcff]", str(files.jobs)):
        raise InputError(
            f"Slurm cannot keep its logs in {files.jobs}, as the path holds {odd[0]!r}. "
            "Rename that folder, or name a table elsewhere with -o."
        )


def cluster_of(options: Options) -> str:
    """The cluster that the plan, or else the user's shell, names. "" is the default one."""
    return options.get("clusters") or os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")


def submit(experiment: Experiment, blocks: Blocks, options: Options, most_at_once: int) -> None:
    import submitit
    from submitit.core.utils import FailedJobError

    plan, store = experiment.plan, experiment.store
    files = Files(store.table.absolute())
    files.make_work_folder()
    # The queue shows each job's script, and so this name: a job is found even if doe dies before it learns the id.
    folder = files.jobs / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    folder.mkdir(parents=True)
    if cluster := cluster_of(options):
        (folder / CLUSTER_FILE).write_text(cluster)
    proven = store.has_good_run
    jobs = [
        BlockJob(plan.folder, files, store.meta, batch, block_table(folder, block), proven)
        for block, batch in blocks.items()
    ]
    completed = _completed(plan, options)
    executor = submitit.SlurmExecutor(folder)
    executor.update_parameters(
        job_name=f"doe-{re.sub(r'[^A-Za-z0-9]+', '-', plan.name or files.table.stem)}-{experiment.seed}",
        use_srun=False,  # The plan's own commands may call srun.
        stderr_to_stdout=True,
        time=None,
        wckey=None,
        array_parallelism=1 if takes_turns(plan) else most_at_once,
        additional_parameters={name: True if value == ON else value for name, value in completed.items()},
    )
    # submitit gives a job its task only after sbatch has returned, so Ctrl-C must wait until then.
    with undisturbed(), plan_has_last_word([*completed, *map(long_name, plan.slurm)]):
        replace_file(folder / OPEN_SUBMISSION, json.dumps(list(blocks)).encode())
        try:
            executor.submit_array(jobs)
        except FailedJobError as error:
            (folder / OPEN_SUBMISSION).unlink()
            said = [line for line in str(error).splitlines() if line.startswith("sbatch:")] or [str(error)]
            raise plan.error(f"the cluster refused the job. {' '.join(said)}", "slurm") from None


def takes_turns(plan: Plan) -> bool:
    """Whether jobs run one at a time: a second would overwrite the first's build, or only wait for its files."""
    return plan.builds_in_place or runs_share_files(plan)


def _completed(plan: Plan, options: Options) -> Options:
    # submitit would send SIGUSR2 to the running program shortly before the time limit. SIGURG does nothing.
    defaults = {"signal": "B:URG@0"}
    if "nodes" not in options and "ntasks" in options:
        # submitit always names a number of nodes. This asks for as few as the tasks need, as sbatch would.
        defaults |= {"nodes": f"1-{options['ntasks']}", "use-min-nodes": ON}
    if takes_turns(plan):
        options = options | {"dependency": ",".join(filter(None, [options.get("dependency"), "singleton"]))}
    return defaults | options
