"""The halo-exchange example, tuned in 20 runs and by exhaustive search. Needs two idle cores.

python benchmarks/mpi_tuning.py [LAUNCHER] [--seeds 3] [--columns 768]
"""

import argparse
import tempfile
from pathlib import Path

import doe

BUDGET = 20


def main(launcher, seeds, columns):
    with tempfile.TemporaryDirectory() as folder:
        doe.init("mpi", folder)
        plan = Path(folder, "plan.yaml")
        text = plan.read_text().replace("launcher: mpiexec", f"launcher: {launcher}")
        plan.write_text(text.replace("--ranks 2", f"--ranks 2 --columns {columns}"))
        for seed, strategy in enumerate([*["model"] * seeds, "exhaustive"]):
            budget = BUDGET if strategy == "model" else None
            found = doe.tune_plan(plan, Path(folder, f"{seed}.csv"), budget=budget, strategy=strategy, seed=seed)
            gain = "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**vars(found.speedup)) if found.speedup else "none"
            runs = f"{len(found.trials)} runs, {found.settings} settings"
            print(f"{strategy:11}{runs:24}speedup {gain}  {' '.join(found.best.values())}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launcher", nargs="?", default="mpiexec")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--columns", type=int, default=768, help="of the plate; a message is 8 bytes for each")
    main(**vars(parser.parse_args()))
