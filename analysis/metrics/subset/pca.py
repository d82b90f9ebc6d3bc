"""Principal components of the metrics, and how many of them are real."""

import numpy as np

from ...linear.arrays import Floats
from ..results import Pca

VARIANCE_KEPT = 0.9
"""The top of the usual range, 70% to 90%."""
LEAST_LOADINGS = 8
"""The components whose loadings are kept, however few are real, so that a figure can show the next ones."""
NORMAL_95 = 1.645
"""The 95th percentile of a normal value, in standard deviations."""
FEWEST_DRAWS, MOST_DRAWS = 4, 100
OPERATIONS_FOR_DRAWS = 2e7
"""Between those bounds, as many are drawn as take about so many multiplications: some milliseconds."""


def components(standardised: Floats, correlation: Floats, leading: int) -> tuple[Floats, Floats]:
    """The correlations' eigenvalues, largest first, and so many eigenvectors, each with its largest entry positive."""
    metrics, runs = standardised.shape
    if leading <= runs < metrics:
        # The products of the runs have the same eigenvalues, and are the smaller matrix.
        values, axes = np.linalg.eigh(standardised.T @ standardised)
        values, vectors = np.pad(values[::-1], (0, metrics - runs)), axes[:, ::-1][:, :leading]
        vectors = np.linalg.qr(standardised @ vectors).Q
    else:
        values, axes = np.linalg.eigh(correlation)
        values, vectors = values[::-1], axes[:, ::-1][:, :leading]
    return values.clip(0), vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])


def describe(names: list[str], eigenvalues: Floats, vectors: Floats, runs: int) -> Pca:
    """PCA of the correlation matrix (Jolliffe, Principal Component Analysis, chapters 2 and 6).

    The rules err in opposite directions, so the dimension is the largest that three of the four allow.
    """
    shares, chance = eigenvalues / eigenvalues.sum(), chance_eigenvalues(len(names), runs)
    rules = {
        "kaiser": (eigenvalues > 1 + 1e-9).sum(),
        "variance": (shares.cumsum() < VARIANCE_KEPT).sum() + 1,
        "elbow": _elbow(eigenvalues[: max(runs - 1, 1)]),
        "parallel": np.logical_and.accumulate(eigenvalues > chance).sum(),
    }
    dimensions = {rule: max(int(count), 1) for rule, count in rules.items()}
    dimension = sorted(dimensions.values())[1]
    loadings = (vectors * np.sqrt(eigenvalues[: vectors.shape[1]]))[:, : max(dimension, LEAST_LOADINGS)]
    return Pca(
        metrics=tuple(names),
        variance_ratio=tuple(shares.tolist()),
        dimension=dimension,
        dimensions=dimensions,
        eigenvalues=tuple(eigenvalues.tolist()),
        chance_eigenvalues=tuple(chance.tolist()),
        loadings={name: tuple(row) for name, row in zip(names, loadings.tolist(), strict=True)},
    )


def _elbow(eigenvalues: Floats) -> int:
    """Cattell's scree test: the components before the point that lies farthest below the plot's chord."""
    return int((np.linspace(eigenvalues[0], eigenvalues[-1], len(eigenvalues)) - eigenvalues).argmax())


def chance_eigenvalues(metrics: int, runs: int) -> Floats:
    """Horn's parallel analysis (1965), at the 95th percentile.

    Bartlett's decomposition draws a correlation matrix of unrelated metrics without drawing the runs.
    Large matrices vary little, so a few draws serve.
    """
    random, rank = np.random.default_rng(0), min(metrics, runs - 1)
    drawn = np.zeros((int(np.clip(OPERATIONS_FOR_DRAWS / (metrics * rank**2), FEWEST_DRAWS, MOST_DRAWS)), metrics))
    for eigenvalues in drawn:
        root = np.tril(random.standard_normal((metrics, rank)), -1)
        np.fill_diagonal(root, np.sqrt(random.chisquare(runs - 1 - np.arange(rank))))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        eigenvalues[:rank] = np.linalg.eigvalsh(root.T @ root)[::-1]
    return np.asarray(drawn.mean(axis=0) + NORMAL_95 * drawn.std(axis=0, ddof=1))
