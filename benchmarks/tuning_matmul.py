"""The machine time of a search on a real program, with slow trials stopped and with all of them finished.

    python benchmarks/tuning_matmul.py [--seeds 5] [--budget 60] [--size 512]

The program is a tiled product of matrices in C, built with gcc. A result is the winner's time in the confirming runs.
The time is that of the search's runs and builds, and beside it the runs' CPU time, which other programs do not move.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import doe

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#define EACH(at, from, tile) for (int at = from; at < from + tile && at < N; at++)
static double a[N][N], b[N][N], c[N][N];

int main(int argc, char **argv) {
    int rows = atoi(argv[1]), columns = atoi(argv[2]), depth = atoi(argv[3]);
    EACH(i, 0, N) EACH(j, 0, N) a[i][j] = i + j, b[i][j] = i - j;
    for (int I = 0; I < N; I += rows)
        for (int K = 0; K < N; K += depth)
            for (int J = 0; J < N; J += columns) {
                int end = J + columns < N ? J + columns : N;
                if (argv[4][2] == 'j')
                    EACH(i, I, rows) EACH(k, K, depth) for (int j = J; j < end; j++) c[i][j] += a[i][k] * b[k][j];
                else if (argv[4][2] == 'k')
                    EACH(i, I, rows) EACH(j, J, columns) EACH(k, K, depth) c[i][j] += a[i][k] * b[k][j];
                else
                    EACH(j, J, columns) EACH(k, K, depth) EACH(i, I, rows) c[i][j] += a[i][k] * b[k][j];
            }
    printf("%g\n", c[7][9]);
}
"""
TILES = [1024, 1, 4, 16, 64, 256]
FACTORS = {
    "opt": ["-O2", "-O0", "-O1", "-O3"],
    "arch": ["-mtune=generic", "-march=native"],
    "order": ["ijk", "ikj", "jki"],
    **dict.fromkeys(["rows", "columns", "depth"], TILES),
}


def searched(plan, table, budget, seed, finish_slow):
    found = doe.tune_plan(plan, table, budget=budget, seed=seed, pairs=3, finish_slow=finish_slow)
    trials = pd.read_csv(table).query("run_phase == 'search'")
    cpu_s = trials.user_s + trials.sys_s
    return {
        "finish_slow": finish_slow,
        "result_ms": 1000 * found.value,
        "runs_s": trials.run_spent_s.sum(),
        "builds_s": trials.run_build_s.sum(),
        "cpu_s": cpu_s.sum(),
        "slowest_cpu_ms": 1000 * cpu_s.max(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--size", type=int, default=512)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "product.c").write_text(SOURCE)
        plan = doe.make_plan(
            folder,
            build=f"gcc -DN={options.size} {{opt}} {{arch}} -o {{build_dir}}/product product.c",
            command="{build_dir}/product {rows} {columns} {depth} {order}",
            factors=FACTORS,
            counters="none",
        )
        results = pd.DataFrame(
            searched(plan, Path(folder, f"{seed}-{finish_slow}.csv"), options.budget, seed, finish_slow)
            for seed in range(options.seeds)
            for finish_slow in (True, False)
        )
    print(results.round(2).to_string(index=False), results.groupby("finish_slow").mean().round(2), sep="\n\n")
