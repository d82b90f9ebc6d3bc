"""The input impedance of a cavity-backed patch antenna, by Nedelec edge elements.

Solves curl curl E - k^2 eps E = -j k Z0 J, with E tangentially zero on metal, a current filament along the probe,
and a first-order absorbing condition on the air box above the aperture. Lengths are in millimetres.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from skfem import Basis, BilinearForm, ElementTetN0, FacetBasis, MeshTet
from skfem.helpers import cross, curl, dot

import doe

# Half-widths of three squares around the z axis; the ground plane is z = 0.
PATCH, CAVITY, AIR = 20.0, 30.0, 40.0
DEPTH, HEIGHT = 5.0, 20.0
PROBE_X = -10.0
PERMITTIVITY = 2.2 * (1 - 0.002j)
FREQUENCY_GHZ = 2.2
WAVENUMBER = 2 * np.pi * FREQUENCY_GHZ / 299.792458
FREE_SPACE_OHMS = 376.730313

RESIDUAL = 1e-8
IMPEDANCE_TOLERANCE = 1e-6
MOST_REFINEMENTS = 30
SMALLEST_DISSECTED = 32

Array = NDArray[Any]
Solve = Callable[[Array], Array]


@dataclass(frozen=True)
class System:
    matrix: csr_array
    feed: Array
    """+1 or -1 on the probe's edges, by their direction: `feed @ field` is the field's integral along it."""
    ends: Array
    """Each unknown's edge, as [axis, end, unknown]."""


@dataclass
class Effort:
    """What a solver did, beside taking time."""

    products: int = 0
    """Of the matrix with a vector."""
    nonzeros: int = 0
    """In the matrix and in its factors or preconditioner."""


class Result(NamedTuple):
    impedance: complex
    """At the input, in ohms."""
    residual: float
    """Relative to the right-hand side."""
    unknowns: int
    effort: Effort


def curl_curl(u: Any, v: Any, _: Any) -> Any:
    return dot(curl(u), curl(v))


def mass(u: Any, v: Any, _: Any) -> Any:
    return dot(u, v)


def make_mesh(cells: int) -> MeshTet:
    """Tetrahedra that follow the metal's outlines, with `cells` divisions across the patch."""
    step = 2 * PATCH / cells

    def axis(*marks: float) -> Array:
        spans = pairwise(marks)
        return np.unique(np.concatenate([np.linspace(a, b, max(1, round((b - a) / step)) + 1) for a, b in spans]))

    across = axis(-AIR, -CAVITY, -PATCH, PROBE_X, 0, PATCH, CAVITY, AIR)
    box = MeshTet.init_tensor(across, across, axis(-DEPTH, 0, HEIGHT))
    return box.restrict(lambda x: (x[2] > 0) | (np.abs(x[:2]).max(axis=0) < CAVITY))


def assemble(cells: int, threads: int) -> System:
    mesh, element = make_mesh(cells), ElementTetN0()
    volume = Basis(mesh, element, intorder=2)
    sky = FacetBasis(mesh, element, intorder=2, facets=mesh.facets_satisfying(lambda x: x[2] > 0, True))

    def field(u: Any, v: Any, w: Any) -> Any:
        return curl_curl(u, v, w) - WAVENUMBER**2 * np.where(w.x[2] < 0, PERMITTIVITY, 1) * mass(u, v, w)

    def absorbed(u: Any, v: Any, w: Any) -> Any:
        return 1j * WAVENUMBER * dot(cross(w.n, u), cross(w.n, v))

    options = {"dtype": complex, "nthreads": threads if threads > 1 else 0}
    matrix = BilinearForm(field, **options).assemble(volume) + BilinearForm(absorbed, **options).assemble(sky)

    ends = mesh.p[:, mesh.edges]
    x, y, z = ends.mean(axis=1)
    reach = np.maximum(abs(x), abs(y))
    on_walls = ((z <= 0) & (reach >= CAVITY)) | (z == -DEPTH)
    free = np.flatnonzero(~(on_walls | ((z == 0) & (reach <= PATCH))))
    feed = ((x == PROBE_X) & (y == 0) & (z < 0)) * np.sign(ends[2, 1] - ends[2, 0])
    return System(csr_array(matrix)[free][:, free], feed[free], ends[:, :, free])


def dissection(ends: Array, unknowns: Array) -> Array:
    """Nested dissection: the edges on either side of a grid plane first, then those in it, which separate them."""
    if len(unknowns) <= SMALLEST_DISSECTED:
        return unknowns
    planes = [np.unique(along[:, unknowns]) for along in ends]
    axis = max(range(3), key=lambda a: len(planes[a]))
    if len(planes[axis]) < 3:
        return unknowns
    offset = ends[axis][:, unknowns].mean(axis=0) - planes[axis][len(planes[axis]) // 2]
    halves = [dissection(ends, unknowns[side]) for side in (offset < 0, offset > 0)]
    return np.concatenate([*halves, unknowns[offset == 0]])


def reorder(system: System, ordering: str) -> System:
    if ordering == "rcm":
        order: Array = reverse_cuthill_mckee(system.matrix, symmetric_mode=True)
    else:
        order = dissection(system.ends, np.arange(len(system.feed)))
    return System(system.matrix[order][:, order], system.feed[order], system.ends[:, :, order])


def direct(matrix: Any, effort: Effort) -> Solve:
    """Sparse LU in the given order; the matrix is symmetric, so pivots stay on the diagonal."""
    factors = splu(matrix.tocsc(), "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
    effort.nonzeros = matrix.nnz + factors.nnz
    solve: Solve = factors.solve
    return solve


def iterative(matrix: Any, effort: Effort) -> Solve:
    """Conjugate orthogonal conjugate gradients (van der Vorst and Melissen, 1990) with a diagonal preconditioner."""
    inverse_diagonal = 1 / matrix.diagonal()
    effort.nonzeros = matrix.nnz + len(inverse_diagonal)
    # Rounding stalls the recurrence in single precision, so it is asked for little and restarted by `refine`.
    reduction = 1e-3 if matrix.dtype == np.complex64 else RESIDUAL
    most_steps = int(30 * np.sqrt(matrix.shape[0]))

    def solve(right: Array) -> Array:
        solution, residual = np.zeros_like(right), right.copy()
        direction = inverse_diagonal * residual
        product, goal = residual @ direction, reduction * np.linalg.norm(right)
        for _ in range(most_steps):
            image = matrix @ direction
            effort.products += 1
            step = product / (direction @ image)
            solution += step * direction
            residual -= step * image
            if np.linalg.norm(residual) <= goal:
                break
            preconditioned = inverse_diagonal * residual
            previous, product = product, residual @ preconditioned
            direction = preconditioned + product / previous * direction
        return solution

    return solve


def refine(matrix: Any, right: Array, solve: Solve, working: type, effort: Effort) -> tuple[Array, float]:
    """Iterative refinement in double precision, so that every solver and precision reaches the same residual."""
    solution, residual = np.zeros_like(right), right
    for _ in range(MOST_REFINEMENTS):
        size = np.linalg.norm(residual)
        solution += size * solve((residual / size).astype(working))
        residual = right - matrix @ solution
        effort.products += 1
        if (relative := float(np.linalg.norm(residual) / np.linalg.norm(right))) <= RESIDUAL:
            break
    return solution, relative


def simulate(cells: int, solver: str, ordering: str, storage: str, precision: str, threads: int) -> Result:
    effort = Effort()
    working = np.complex64 if precision == "single" else np.complex128
    with doe.region("assemble"):
        system = assemble(cells, threads)
    with doe.region("precondition"):
        system = reorder(system, ordering)
        matrix = system.matrix.asformat(storage)  # type: ignore[call-overload]
        solve = (direct if solver == "direct" else iterative)(matrix.astype(working), effort)
    with doe.region("solve"):
        field, residual = refine(matrix, -1j * WAVENUMBER * FREE_SPACE_OHMS * system.feed, solve, working, effort)
    return Result(complex(-system.feed @ field), residual, len(field), effort)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mesh", type=int, default=4, help="cells across the patch")
    parser.add_argument("--solver", choices=["direct", "iterative"], default="direct")
    parser.add_argument("--ordering", choices=["dissection", "rcm"], default="dissection")
    parser.add_argument("--storage", choices=["csr", "csc", "coo"], default="csr")
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--threads", type=int, default=1, help="threads that assemble the matrix")
    parser.add_argument("--save", type=Path, help="write the impedance to this file")
    parser.add_argument("--expect", type=Path, help="fail unless the impedance equals the one in this file")
    given = parser.parse_args()

    with doe.region("work"):
        impedance, residual, unknowns, effort = simulate(
            given.mesh, given.solver, given.ordering, given.storage, given.precision, given.threads
        )
    print(f"unknowns={unknowns} impedance={impedance:.6f} ohms residual={residual:.2e}")
    print(f"products={effort.products} nonzeros={effort.nonzeros}")
    if not residual <= RESIDUAL:
        sys.exit(f"the residual is above {RESIDUAL}")
    if given.expect and abs(impedance / complex(given.expect.read_text()) - 1) > IMPEDANCE_TOLERANCE:
        sys.exit(f"the impedance differs from {given.expect.read_text()} by more than {IMPEDANCE_TOLERANCE} of it")
    if given.save:
        given.save.write_text(str(impedance))


if __name__ == "__main__":
    main()
