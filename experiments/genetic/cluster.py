"""A parallel genetic algorithm that finds the least energy of a Lennard-Jones cluster, on workers of unequal speed.

Rank 0 breeds clusters by cut and splice (Deaven and Ho 1995), and the workers relax them. Every way of sharing
the work evaluates the same clusters, so only the time differs.
"""

import argparse
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

Atoms = NDArray[np.float64]
Relaxed = tuple[float, Atoms]

# Wales and Doye (1997), in units of the pair well's depth.
LEAST_ENERGY = {7: -16.505384, 13: -44.326801, 19: -72.659782}
SLOWNESS = {"fast": 8, "medium": 16, "slow": 32}
"""A worker sleeps until a task has lasted this many times its processor time. So all fit on one busy core."""
POLL_S = 0.001
WORLD = MPI.COMM_WORLD


def energy_and_gradient(flat: Atoms) -> tuple[float, Atoms]:
    atoms = flat.reshape(-1, 3)
    apart = atoms[:, None] - atoms
    squared = (apart**2).sum(axis=2)
    np.fill_diagonal(squared, np.inf)
    sixth = squared**-3
    pull = 24 * (sixth - 2 * sixth**2) / squared
    return 2 * float((sixth**2 - sixth).sum()), np.einsum("ij,ijk->ik", pull, apart).ravel()


def relax(atoms: Atoms) -> Relaxed:
    found = minimize(energy_and_gradient, atoms.ravel(), jac=True, method="L-BFGS-B")
    relaxed = found.x.reshape(-1, 3)
    return float(found.fun), relaxed - relaxed.mean(axis=0)


def splice(mother: Atoms, father: Atoms, random: np.random.Generator) -> Atoms:
    """The bottom of one parent and the top of the other, each turned at random."""
    turned = (parent @ Rotation.random(rng=random).as_matrix() for parent in (mother, father))
    bottom, top = (atoms[atoms[:, 2].argsort()] for atoms in turned)
    cut = random.integers(2, len(mother) - 1)
    gap = np.array([0, 0, bottom[cut - 1, 2] - top[cut, 2] + 0.5])
    return np.vstack([bottom[:cut], top[cut:] + gap])


def evolve(evaluate: Callable[[list[Atoms]], list[Relaxed]], atoms: int, population: int, generations: int) -> float:
    random = np.random.default_rng(1)
    clusters = list(random.uniform(-0.5, 0.5, (population, atoms, 3)) * 1.2 * atoms ** (1 / 3))
    fittest: dict[float, Atoms] = {}
    for _ in range(generations):
        # One cluster for each energy keeps the parents diverse.
        fittest |= {round(energy, 3): cluster for energy, cluster in evaluate(clusters)}
        fittest = {energy: fittest[energy] for energy in sorted(fittest)[: 1 + population // 4]}
        parents = list(fittest.values())
        pairs = random.integers(len(parents), size=(population, 2))
        clusters = [splice(parents[mother], parents[father], random) for mother, father in pairs]
    return min(fittest)


def receive() -> Any:
    """Waits asleep: MPI's own receive spins, and would take processor time from the workers."""
    while not WORLD.iprobe():
        time.sleep(POLL_S)
    return WORLD.recv()


def share_out(batches: Sequence[list[Atoms]], workers: int) -> list[Relaxed]:
    """Each batch goes to the next worker that is free."""
    waiting, free = deque(enumerate(batches)), deque(range(1, workers + 1))
    done: dict[int, list[Relaxed]] = {}
    while len(done) < len(batches):
        while waiting and free:
            WORLD.send(waiting.popleft(), dest=free.popleft())
        worker, number, results = receive()
        done[number] = results
        free.append(worker)
    return [relaxed for number in sorted(done) for relaxed in done[number]]


def work(slowness: float) -> None:
    while task := receive():
        number, clusters = task
        start, busy = time.perf_counter(), time.thread_time()
        relaxed = [relax(cluster) for cluster in clusters]
        time.sleep(max(0, start + slowness * (time.thread_time() - busy) - time.perf_counter()))
        WORLD.send((WORLD.rank, number, relaxed), dest=0)


def lead(options: argparse.Namespace, workers: int) -> None:
    def evaluate(clusters: list[Atoms]) -> list[Relaxed]:
        count = len(clusters)
        parts = count if options.algorithm == "adaptive" else workers
        return share_out([clusters[count * i // parts : count * (i + 1) // parts] for i in range(parts)], workers)

    start = time.perf_counter()
    energy = evolve(evaluate, options.atoms, options.population, options.generations)
    print(f"energy={energy} seconds={time.perf_counter() - start}")
    for worker in range(1, workers + 1):
        WORLD.send(None, dest=worker)
    if abs(energy - LEAST_ENERGY[options.atoms]) > 2e-3:
        sys.exit(f"wrong answer: the least energy is {LEAST_ENERGY[options.atoms]}. Allow more generations.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--atoms", type=int, choices=LEAST_ENERGY, required=True)
    parser.add_argument("--population", type=int, required=True)
    parser.add_argument("--generations", type=int, required=True)
    parser.add_argument("--workers", required=True, help=f"names joined by +, from: {', '.join(SLOWNESS)}")
    parser.add_argument("--algorithm", choices=["synchronous", "adaptive"], default="synchronous")
    options = parser.parse_args()
    workers = options.workers.split("+")
    if len(workers) >= WORLD.size or not set(workers) <= SLOWNESS.keys():
        parser.error(f"--workers takes up to {WORLD.size - 1} of {', '.join(SLOWNESS)}: one a rank, after the master")
    WORLD.barrier()  # No rank's imports are timed.
    if WORLD.rank == 0:
        lead(options, len(workers))
    elif WORLD.rank <= len(workers):
        work(SLOWNESS[workers[WORLD.rank - 1]])


if __name__ == "__main__":
    main()
