"""Makes tables to which nothing was fitted: `python benchmarks/prediction_fresh.py WHEEL LIGER_CSV FOLDER`.

WHEEL      `aiconfigurator-core` 0.12.0 (NVIDIA, Apache 2.0). These kernels are not in `prediction_tables.py`'s release.
LIGER_CSV  benchmark/data/all_benchmark_data.csv in the sources of `liger-kernel` 0.8.7 (LinkedIn, BSD 2-clause).

These small ones are copied from their sources into FOLDER/fresh, with rates turned into times:

gpu_llmcompass  Softmax, layer norm and GELU on an A100 and an MI210, from ae/figure5 of
                github.com/PrincetonUniversity/LLMCompass. Each curve is asked at its two largest sizes, and, cut short,
                at the two before those, and the two before those.
gpu_matmul      Kernels 2, 3, 5, 7, 9 and cuBLAS_1 in cuda/ of github.com/tpoisonooo/how-to-optimize-gemm, known up
                to 2048 (up to 2800 where the sizes begin at 1200).
cpu_pyhpc       The equation of state in seven libraries, from results/magni.md of
                github.com/dionhaefner/pyhpc-benchmarks, known up to a size of 1048576. Its errors led to the cost of a
                skipped degree in the prior, so it is no fair test of that.

Needs pyarrow.
"""

import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

CURVES = 60
REACH = 4
# name: the kernel's file, and the size that varies
KERNELS = {
    "gpu_delta_net": ("gdn", "seq_len"),
    "gpu_mamba": ("mamba2", "seq_len"),
    "gpu_hyper_connections": ("mhc_module", "num_tokens"),
    "gpu_encoder_attention": ("encoder_attention", "isl"),
    "gpu_sparse_attention": ("dsa_context_module", "isl"),
    "gpu_compressed_attention": ("dsv4_csa_context_module", "isl"),
    "gpu_top_k": ("glm5_topk_module", "isl"),
    "gpu_logits": ("glm5_mqa_logits_module", "isl"),
    "gpu_all_to_all": ("moe_a2a", "num_tokens"),
    "gpu_block_attention": ("msa_context_module", "isl"),
}
NO_LABELS = ("latency", "power", "transmit_us", "notify_us", "num_tokens")
LIGER_CURVE = [
    *("kernel_name", "kernel_provider", "kernel_operation_mode", "x_name"),
    *("extra_benchmark_config_str", "gpu_name", "liger_version"),
]


def drawn(table, labels, along, fewest_known):
    """Curves drawn at random. Each ends at a size in its upper half, and is known at up to 9 sizes far below that."""
    chance, curves = np.random.default_rng(0), []
    table = table[table.time > 0]
    groups = table.groupby(labels, dropna=False).ngroup().to_numpy()
    for number in chance.permutation(groups.max() + 1):
        rows = table[groups == number]
        levels = np.unique(rows[along])
        if ends := [top for top in levels[len(levels) // 2 :] if (levels <= top / REACH).sum() >= fewest_known]:
            top = chance.choice(ends)
            known = levels[levels <= top / REACH][-int(chance.integers(5, 10)) :]
            rows = rows[rows[along].between(known[0], top)]
            curve = {"case": f"curve {number}", "n": rows[along], "time": rows.time, "asked": rows[along] > known[-1]}
            curves.append(pd.DataFrame(curve))
        if len(curves) == CURVES:
            break
    return pd.concat(curves)


def kernel_curves(wheel, kernel, along):
    files = [name for name in sorted(wheel.namelist()) if name.endswith(f"/{kernel}_perf.parquet")]
    table = pd.concat(pd.read_parquet(wheel.open(name)).assign(file=name) for name in files)
    labels = [name for name in table if name not in (along, *NO_LABELS)]
    return drawn(table.rename(columns={"latency": "time"}), labels, along, fewest_known=5)


if __name__ == "__main__":
    wheel, liger, folder = zipfile.ZipFile(sys.argv[1]), pd.read_csv(sys.argv[2]), Path(sys.argv[3]) / "fresh"
    tables = {name: kernel_curves(wheel, *source) for name, source in KERNELS.items()}
    for name, metric in {"gpu_liger": "speed", "memory_liger": "memory"}.items():
        rows = liger[liger.metric_name == metric].rename(columns={"y_value_50": "time"})
        tables[name] = drawn(rows, LIGER_CURVE, "x_value", fewest_known=4)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
