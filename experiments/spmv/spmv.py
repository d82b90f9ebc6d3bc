"""Times a product with a matrix stored in square blocks: `python spmv.py matrix.npz 4`."""

import math
import sys
import time
import timeit

import numpy as np
from scipy import sparse

PRODUCTS = 40


def main(path: str, block: int) -> None:
    matrix = sparse.csr_array(sparse.load_npz(path))
    rows = matrix.shape[0]
    padded = math.ceil(rows / block) * block
    matrix.resize(padded, padded)  # type: ignore[call-arg]
    blocked = matrix.tobsr((block, block))
    print(f"rows={rows} nonzeros={matrix.nnz} fill={blocked.nnz / matrix.nnz:.4f}")

    vector = np.random.default_rng(0).random(padded)
    if not np.allclose(blocked @ vector, matrix @ vector):
        sys.exit("the blocked product differs from the plain one")
    times = timeit.repeat(lambda: blocked @ vector, timer=time.thread_time, number=1, repeat=PRODUCTS)
    print(f"seconds={np.median(times)}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
