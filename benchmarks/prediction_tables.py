"""Makes tables for `prediction.py`: `python benchmarks/prediction_tables.py GPU_DATA FOLDER`.

gpu_*, far_*  Cut from NVIDIA's kernel timings in the `aiconfigurator` 0.4.0 wheel (Apache 2.0). GPU_DATA is its folder
              `aiconfigurator/systems/data`.
local_*       The CPU time of library routines on this machine.
memory_*      The peak memory of small Python programs on this machine.

These small ones are copied from their sources, in the same form:

relearn (512 processes asked), relearn_early (256) and mpi (512), from github.com/extra-p/extrap;
rodinia (sizes over 16384), from github.com/marcosamaris/gpuperfpredict (Marcos Amaris, CC BY 4.0);
specfem, from github.com/SPECFEM/scaling-benchmarks; gpu_utv, from github.com/nheavner/rnla_code;
cores, 16 curves over threads and processes from small public repositories;
gpu_gemm_2d, from the wheel above; synth_* and memory_synth, exact laws with noise;
gpu_sgemm, from github.com/wangzyon/NVIDIA_SGEMM_PRACTICE; gpu_magma, from results/v1.6.1 of
github.com/maxhutch/magma; gpu_layernorm and gpu_vector_add, from published runs of Triton's tutorials;
gpu_scale and gpu_kda, from `aiconfigurator-core` 0.12.0; sparse_*, every other size of far_*;
castro, from Exec/science/flame_wave/scaling of github.com/AMReX-Astro/Castro;
gpu_scan, from Kai Ninomiya's prefix sums on a GTX 750 and its host
"""

import json
import random
import sqlite3
import subprocess
import sys
import time
import timeit
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, spatial
from scipy.sparse import linalg

GPUS = ["a100_sxm", "h100_sxm"]
# name: kernel, the sizes that vary, curves to draw, seed, and how many times further the questions reach
KERNELS = {
    "gpu_gemm": ("gemm", ["m"], 50, 1, 4),
    "gpu_gemm_k": ("gemm", ["k"], 40, 2, 4),
    "gpu_attention": ("context_attention", ["isl"], 50, 3, 4),
    "gpu_bmm": ("mla_bmm", ["num_tokens"], 40, 4, 4),
    "gpu_nccl": ("nccl", ["message_size"], 40, 5, 4),
    "gpu_attention_2d": ("context_attention", ["isl", "batch_size"], 10, 6, 4),
    "gpu_attention_batch": ("context_attention", ["batch_size"], 40, 8, 4),
    "far_gemm": ("gemm", ["m"], 24, 21, 16),
    "far_attention": ("context_attention", ["isl"], 30, 22, 16),
    "far_nccl": ("nccl", ["message_size"], 24, 23, 16),
    "gpu_decode": ("generation_attention", ["step"], 60, 12, 4),
    "gpu_moe": ("moe", ["num_tokens"], 60, 11, 4),
    "gpu_mla": ("context_mla", ["isl"], 60, 13, 4),
    "gpu_allreduce": ("custom_allreduce", ["message_size"], 60, 14, 4),
    "gpu_mla_decode_2d": ("generation_mla", ["step", "batch_size"], 12, 15, 4),
    "gpu_mla_batch": ("generation_mla", ["batch_size"], 60, 31, 4),
    "gpu_wide_mla": ("wideep_context_mla", ["isl"], 40, 32, 4),
    "gpu_wide_moe": ("wideep_generation_moe", ["num_tokens"], 40, 34, 4),
}
OTHER_GPUS = dict.fromkeys(
    ["gpu_decode", "gpu_moe", "gpu_mla", "gpu_allreduce", "gpu_mla_decode_2d", "gpu_mla_batch"],
    ("l40s", "b200_sxm", "h200_sxm"),
) | dict.fromkeys(["gpu_wide_mla", "gpu_wide_moe"], ("h200_sxm",))
draw = np.random.default_rng(1)


def kernel_curves(data, gpus, kernel, sizes, count, seed, reach):
    """Curves drawn at random. Each is known at 5 to 9 neighbouring sizes, which end at a random one."""
    chance, along, curves = np.random.default_rng(seed), sizes[0], []
    for gpu in gpus:
        library = {"nccl": "nccl", "wideep": "sglang"}.get(kernel.split("_")[0], "trtllm")
        table = pd.read_csv(max(map(str, (data / gpu / library).glob(f"*/{kernel}_perf.txt"))))
        table = table[table.latency > 0].rename(columns={"latency": "time"})
        if along == "step":
            table["step"] += 1  # The length of the sequence.
        groups = table.groupby(list(table.columns.drop([*sizes, "time", "kernel_source"])), dropna=False)
        long = [rows for _, rows in groups if rows[along].nunique() >= 8 and rows[sizes[-1]].nunique() >= 4]
        for number in chance.permutation(len(long))[: count // len(gpus)]:
            rows, levels = long[number], np.unique(long[number][along])
            earliest = len(levels) // 2 if reach == 4 else 2 * len(levels) // 3
            top = levels[chance.integers(max(7, earliest), len(levels))]
            seen = levels[levels <= top / reach][-int(chance.integers(5, 10)) :]
            if len(seen) >= 5:
                rows = rows[rows[along].between(seen[0], top)]
                for other in sizes[1:]:
                    rows = rows[rows[other].isin(np.unique(rows[other])[:5])]
                curves.append(rows.assign(case=f"{gpu} {number}", asked=rows[along] > seen[-1]))
    return pd.concat(curves)[["case", *sizes, "time", "asked"]]


def square_products(data, cubic, seed):
    """Matrix products in which two of the three dimensions grow together, or all three."""
    chance, curves = np.random.default_rng(seed), []
    for path in sorted(str(path) for gpu in GPUS for path in (data / gpu).glob("*/*/gemm_perf.txt")):
        table = pd.read_csv(path).query("m == n and latency > 0")
        groups = table.query("m == k").groupby(["gemm_dtype"]) if cubic else table.groupby(["gemm_dtype", "k"])
        for key, rows in groups:
            if len(levels := np.unique(rows.m)) < 7:
                continue
            top = levels[chance.integers(max(6, len(levels) - 4), len(levels))]
            seen = levels[levels <= top / (2 if cubic else 4)][-int(chance.integers(5, 10)) :]
            if len(seen) >= 4:
                rows, case = rows[rows.m.between(seen[0], top)], " ".join([*Path(path).parts[-4:-1], *map(str, key)])
                curves.append(
                    pd.DataFrame({"case": case, "n": rows.m, "time": rows.latency, "asked": rows.m > seen[-1]})
                )
    return pd.concat(curves[number] for number in chance.permutation(len(curves))[:30])


def growing(first, factor=2):
    return [round(first * factor**step) for step in range(8)]


def laplacian(n):
    line = sparse.diags([-1, 2, -1], [-1, 0, 1], (n, n), dtype=float)
    return sparse.kronsum(line, line).tocsc()


def indexed(rows):
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a)")
    database.executemany("insert into t values(?)", rows)
    database.execute("create index i on t(a)")


# name: sizes, what makes the input, and what is timed
ROUTINES = {
    "local_a": {
        "matmul": (growing(90, 1.41), lambda n: draw.random((n, n)), lambda a: a @ a),
        "sort": (growing(20000), draw.random, np.sort),
        "splu": (growing(16, 1.41), laplacian, linalg.splu),
        "dict": (growing(4000), lambda n: draw.random(n).tolist(), dict.fromkeys),
        "json": (growing(500), lambda n: json.dumps([{"a": i, "b": str(i)} for i in range(n)]), json.loads),
        "eigh": (range(50, 450, 50), lambda n: draw.random((n, n)), np.linalg.eigh),
        "delaunay": (growing(200), lambda n: draw.random((n, 2)), spatial.Delaunay),
        "gather": (growing(30000), draw.permutation, lambda a: a[a]),
        "groupby": (
            growing(10000),
            lambda n: pd.DataFrame({"a": draw.integers(0, n // 10, n), "b": 1.0}),
            lambda frame: frame.groupby("a").sum(),
        ),
        "bigint": (growing(4000), random.getrandbits, lambda a: a * (a + 1)),
    },
    "local_b": {
        "fft": (growing(8192), draw.random, np.fft.fft),
        "svd": (range(40, 360, 40), lambda n: draw.random((n, n)), np.linalg.svd),
        "sqlite": (growing(500), lambda n: [(x,) for x in draw.random(n).tolist()], indexed),
        "zlib": (growing(10000), lambda n: draw.integers(97, 110, n, dtype="u1").tobytes(), zlib.compress),
        "kdtree": (growing(1000), lambda n: draw.random((n, 3)), spatial.KDTree),
        "cg": (growing(14, 1.41), laplacian, lambda a: linalg.cg(a, np.ones(a.shape[0]))),
        "sorted": (growing(2000), lambda n: draw.random(n).tolist(), sorted),
        "cholesky": (growing(100, 1.41), lambda n: np.eye(n) * n + 1, np.linalg.cholesky),
        "pdist": (range(400, 3600, 400), lambda n: draw.random((n, 8)), spatial.distance.pdist),
        "unique": (growing(10000), lambda n: draw.integers(0, n, n), lambda a: np.unique(a, return_counts=True)),
    },
}
STREAMS = {
    "polynomial": lambda a: a * a + 2 * a + 1,
    "where": lambda a: np.where(a > 0.5, a, 0),
    "stencil": lambda a: a[2:] - 2 * a[1:-1] + a[:-2],
    "mask": lambda a: a[a > 0.5],
    "cast": lambda a: a.astype("f4"),
} | {routine.__name__: routine for routine in (np.sum, np.cumsum, np.copy, np.exp, np.std)}
PROGRAMS = {
    "memory_a": {
        "list": "x = [float(i) for i in range(n * 200)]",
        "dict": "x = dict.fromkeys(range(n * 100))",
        "bytes": "x = b'a' * (n * n * 2)",
        "str": "x = [str(i) for i in range(n * 100)]",
    },
    "memory_b": {
        "tuple": "x = [(i, i) for i in range(n * 80)]",
        "set": "x = set(range(n * 100))",
        "grid": "x = [[0] * n for i in range(n)]",
        "sql": "import sqlite3; c = sqlite3.connect(':memory:'); c.execute('create table t(a)'); "
        "c.executemany('insert into t values(?)', (('x' * 200,) for i in range(n * 50)))",
    },
}
PRINT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def cpu_times(routines):
    """Three runs of each size, in random order. The two largest sizes are asked."""
    for name, (sizes, make, routine) in routines.items():
        inputs = {n: make(n) for n in sizes}
        routine(inputs[sizes[0]])
        for n in (n for _ in range(3) for n in random.sample(sizes, len(sizes))):
            start = time.process_time()
            routine(inputs[n])
            yield {"case": name, "n": n, "time": time.process_time() - start, "asked": n >= sizes[-2]}


def stream_times():
    """Array operations at every fourth size, asked up to 16 times further: past the caches, somewhere on the way."""
    sizes = 2 ** np.arange(9, 24)
    data = draw.random(sizes[-1])
    for name, routine in STREAMS.items():
        times = np.array([fastest(routine, data[:n]) for n in sizes])
        for last in (12, 13, 14):
            at = np.arange(last % 2, last + 1, 2)
            yield pd.DataFrame({"case": f"{name} {last}", "n": sizes[at], "time": times[at], "asked": at > last - 4})


def fastest(routine, array):
    calls = max(1, 2**17 // len(array))
    return min(timeit.repeat(lambda: routine(array), timer=time.thread_time, repeat=3, number=calls)) / calls


def peak_memory(programs):
    for name, program in programs.items():
        for n in (125, 250, 500, 1000, 2000, 4000):
            peak = int(subprocess.check_output([sys.executable, "-S", "-c", f"n = {n}; {program}; {PRINT_PEAK}"]))
            yield {"case": name, "n": n, "time": peak, "asked": n > 1000}


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    tables = {name: kernel_curves(data, OTHER_GPUS.get(name, GPUS), *cut) for name, cut in KERNELS.items()}
    tables["gpu_gemm_cube"] = square_products(data, cubic=True, seed=1)
    tables["gpu_gemm_square"] = square_products(data, cubic=False, seed=2)
    tables |= {name: pd.DataFrame(cpu_times(routines)) for name, routines in ROUTINES.items()}
    tables |= {name: pd.DataFrame(peak_memory(programs)) for name, programs in PROGRAMS.items()}
    tables["local_stream"] = pd.concat(stream_times())
    local = tables["local_a"]
    tables["far_local"] = local.assign(asked=local.groupby("case").n.rank(method="dense") > 4)
    (folder / "calibration").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / "calibration" / f"{name}.csv", index=False)
