"""Fully known spaces for comparing tuners. Most are a table of factors and `time`, empty where a setting fails."""

import argparse
import itertools
import lzma
from pathlib import Path
from time import thread_time

import numpy as np
import pandas as pd


def stencil(seed: int) -> pd.DataFrame:
    """A model of a stencil on a made-up GPU: occupancy, coalescing, spills, partial waves and 2% of roughness."""
    random = np.random.default_rng(seed)
    levels = {
        "width": [8, 16, 24, 32, 48, 64, 96, 128, 192, 256],
        "height": [1, 2, 3, 4, 6, 8, 12, 16],
        "tile": [1, 2, 3, 4, 6, 8],
        "unroll": [1, 2, 4],
        "shared": [0, 1],
        "vector": [0, 1],
        "layout": [0, 1, 2],
    }
    table = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    table = table.query("32 <= width * height <= 1024").reset_index(drop=True)
    width, height, tile, unroll, shared, vector, layout = table.to_numpy().T
    warp = random.choice([32, 64])
    threads = np.ceil(width * height / warp) * warp
    registers = 20 + tile * unroll * random.uniform(3, 7) + 8 * vector
    by_registers = 65536 // (registers.clip(max=128) * threads)
    by_memory = random.choice([48, 96]) * 1024 // (shared * (width * tile + 8) * (height + 8) * 4 + 1)
    resident = np.minimum.reduce([by_registers, by_memory, 2048 // threads]).clip(max=random.choice([16, 32]))
    hidden = (resident.clip(min=1) * threads / 2048 * (1 + tile * unroll / 6) * random.uniform(0.7, 1.5)).clip(max=1)
    traffic = np.where(shared, (1 + 8 / height) * (1 + 8 / width / tile), random.uniform(4, 9) / tile**0.5)
    traffic *= np.ceil(width / 16) * 16 / width * np.where(vector * (tile % 2 == 0), 0.7, 1 + 0.2 * vector)
    traffic *= random.uniform(1, 1.8, (3, 2))[layout, shared]
    compute = random.uniform(1, 2.5) * (1 + 0.8 / unroll + 0.8 / tile) * threads / (width * height)
    compute *= np.where(registers > 128, 2.5, 1)
    slots = resident.clip(min=1) * random.choice([40, 80, 108])
    blocks = np.ceil(np.ceil(2000 / width / tile) * np.ceil(2000 / height) / slots) * slots
    time = np.cbrt(traffic**3 + compute**3) / hidden * blocks * width * height * tile
    return table.assign(time=np.where(resident < 1, np.nan, time * random.lognormal(0, 0.02, len(table))))


def rugged(seed: int) -> pd.DataFrame:
    """Random effects of one, two and three factors. Two factors are ordered, and powers of two mean nothing."""
    random = np.random.default_rng(seed)
    sizes = np.array([10, 6, 5, 4, 3, 2])
    cells = np.array(list(itertools.product(*map(range, sizes))))
    log_time = random.normal(0, 0.02, len(cells))
    for order, terms, size in [(1, 6, 0.2), (2, 5, 0.15), (3, 3, 0.1)]:
        for _ in range(terms):
            strength, factors = random.exponential(size), np.sort(random.choice(6, order, replace=False))
            effect = random.normal(size=sizes[factors])
            for axis in np.flatnonzero(factors < 2):
                effect = effect.cumsum(axis)
            log_time += strength * ((effect - effect.mean()) / effect.std())[tuple(cells[:, factors].T)]
    return pd.DataFrame((cells + 1) * [10, 1, 1, 3, 1, 1], columns=list("abcdef")).assign(time=np.exp(log_time))


def branching(seed: int) -> pd.DataFrame:
    """Three switches choose code paths. Most effects hold on one path only, so a search can settle on the wrong one."""
    random = np.random.default_rng(seed)
    block = [range(8, 97, 8), range(32, 513, 32), range(2, 25, 2)][random.integers(3)]
    levels = [block, [1, 2, 4, 8, 16], range(1, random.integers(4, 7)), [range(1, 5), [1, 2, 4, 8]][random.integers(2)]]
    table = pd.DataFrame(itertools.product(*levels, *[[0, 1]] * 3), columns=list("abcdefg"))
    sizes, switches = table.to_numpy()[:, :4], table.to_numpy()[:, 4:]
    ranks = table.rank(method="dense").to_numpy(int).T - 1

    def past_a_capacity(_):
        load = np.log(sizes[:, random.choice(4, random.integers(1, 4), replace=False)]).sum(axis=1)
        excess = load - np.quantile(load, random.uniform(0.2, 0.8))
        return 1.0 * (excess > 0) if random.random() < 0.5 else (random.choice([-1, 1]) * excess).clip(min=0)

    shapes = [
        lambda rank: (rank / rank.max() - random.uniform(-0.3, 1.3)) ** 2,
        lambda rank: random.normal(size=rank.max() + 1)[rank],
        past_a_capacity,
        lambda _: 1.0 * (sizes[:, 0] % (block[0] * random.choice([2, 3, 4])) > 0),
        lambda _: np.full(len(table), random.choice([-2.0, 2.0])),
    ]
    log_time = random.normal(0, 0.02, len(table))
    for _ in range(14):
        effect = shapes[random.integers(len(shapes))](ranks[random.integers(4)])
        effect = (effect - effect.mean()) / effect.std() if np.ptp(effect) else effect
        gates = random.choice(3, random.choice(3, p=[0.3, 0.5, 0.2]), replace=False)
        on_path = (switches[:, gates] == random.integers(2, size=len(gates))).all(axis=1)
        log_time += random.exponential(0.22) * effect * on_path
    return table.assign(time=np.exp(log_time))


def nearest_neighbours() -> pd.DataFrame:
    """Measured here and now: the blocked kernel of a nearest-neighbour search, as the least of three times."""
    points = np.random.default_rng(0).random((600, 24))

    def seconds(rows, columns, padding, single, by_column, in_place):
        started = thread_time()
        padded = np.pad(points, ((0, 0), (0, padding)))
        padded = padded.astype(np.float32 if single else np.float64, order="F" if by_column else "C")
        lengths, nearest = (padded**2).sum(axis=1) / 2, np.full(len(padded), np.inf)
        for row, column in itertools.product(range(0, len(padded), rows), range(0, len(padded), columns)):
            these, those = slice(row, row + rows), slice(column, column + columns)
            block = padded[these] @ padded[those].T
            block = np.subtract(lengths[those], block, out=block if in_place else None)
            np.minimum(nearest[these], block.min(axis=1), out=nearest[these])
        return thread_time() - started

    levels = {
        "rows": range(24, 289, 24),
        "columns": [32, 48, 64, 96, 128, 192, 256, 384, 512],
        "padding": [0, 1, 4, 8],
        **{name: [0, 1] for name in ("single", "by_column", "in_place")},
    }
    settings = list(itertools.product(*levels.values()))
    times = [[seconds(*setting) for setting in settings] for _ in range(3)]
    return pd.DataFrame(settings, columns=list(levels)).assign(time=np.min(times, axis=0))


def pipeline(seed: int) -> pd.DataFrame:
    """A closed queue of two stages, with `throughput` and `latency`: more requests in flight raise both."""
    random = np.random.default_rng(seed)
    levels = {
        "in_flight": [1, 2, 5, 10, 30, 100, 1000, 10000],
        "readers": range(1, 5),
        "workers": range(1, 17, 2),
        "batch": [1, 4, 16],
        "idle": [0, 1, 2],
    }
    table = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    in_flight, readers, workers, batch, _ = table.to_numpy().T
    crowding = 1 + random.uniform(0.3, 1) * ((readers + workers) / random.uniform(6, 20)) ** 2
    read, work = random.lognormal(0, 0.5, 2) * [1, 3]
    capacity = np.minimum(readers / read, workers / work) / crowding / (1 + random.uniform(0, 1) / batch)
    delay = (read + work) * crowding * (1 + random.uniform(0, 0.1) * batch) * random.uniform(1, 5)
    throughput = 1 / np.hypot(1 / capacity, delay / in_flight)
    noise = np.exp(random.uniform(0.01, 0.05) * random.standard_t(3, (2, len(table))).clip(min=-2))
    latency = delay + np.minimum(in_flight, random.choice([300, 10000])) / capacity
    return table.assign(throughput=throughput / noise[0], latency=latency * noise[1])


def plateau(seed: int) -> pd.DataFrame:
    """Most settings lie within some percent of a trade-off, and the rest fall off cliffs in one response or both."""
    random = np.random.default_rng(seed)
    sizes = random.permutation([7, 6, 5, 3, 2])
    table = pd.DataFrame(itertools.product(*(range(1, size + 1) for size in sizes)), columns=list("abcde"))
    ranks = (table.to_numpy() - 1) / (sizes - 1)
    pull = ranks[:, sizes.argmax()]
    logs = []
    for trend in (random.uniform(0.3, 2) * (1 - pull) ** 3, random.uniform(0.3, 3) * pull**3):
        fine = (ranks - random.random(5)) ** 2 @ random.exponential(0.15, 5)
        load = ranks[:, random.choice(5, 2, replace=False)] @ random.choice([-1, 1], 2)
        cliff = random.uniform(0.5, 5) * (load > np.quantile(load, random.uniform(0.6, 0.9)))
        logs.append(trend + fine + cliff + random.normal(0, random.uniform(0.01, 0.04), len(table)))
    return table.assign(throughput=np.exp(-logs[0]), latency=np.exp(logs[1]))


def service(seed: int) -> pd.DataFrame:
    """A loaded server. Its front is a few clusters far apart, and starving it makes both responses many times worse."""
    random = np.random.default_rng(seed)
    levels = {
        "clients": [[1, 2], [1, 2, 4]][random.integers(2)],
        "window": random.choice([4, 8, 10]) ** np.arange(random.integers(3, 7)),
        "workers": [[1, 2, 3, 4, 6, 8, 12, 16], [1, 2, 4, 8, 16], range(1, 11)][random.integers(3)],
        "payload": [1, 8, 64],
        "buffer": [1, 2, 4, 8],
        "idle": range(random.integers(1, 4)),
    }
    table = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    clients, window, workers = table.to_numpy().T[:3]
    ranks = table.rank(pct=True).to_numpy()
    waste = (ranks - random.random(6)) ** 2 @ random.exponential(0.12, 6)
    waste += random.normal(0, 0.6) * (ranks[:, 1] - 0.5) * (ranks[:, 2] - 0.5)
    load = clients * window
    throughput = load ** random.uniform(0.1, 0.5) * np.exp(-waste) * workers / (workers + random.uniform(0, 2))
    throughput *= random.lognormal(0, 0.2, (5, 7))[clients, np.unique(window, return_inverse=True)[1]]
    for _ in range(random.integers(1, 3)):
        causes = ranks[:, random.choice(5, random.integers(1, 3), replace=False)]
        need = causes @ random.choice([-1, 1], causes.shape[1])
        is_starved = need > np.quantile(need, random.uniform(0.6, 0.85))
        throughput /= np.exp(is_starved * random.uniform(1, 4) * (0.5 + ranks[:, random.integers(5)]))
    throughput /= np.exp(random.uniform(0.01, 0.06) * random.standard_t(3, len(table)).clip(min=-2))
    stalls = np.exp(random.exponential(random.uniform(0.02, 0.15), len(table)))
    return table.assign(throughput=throughput, latency=load / throughput * stalls)


def xz() -> pd.DataFrame:
    """Measured here and now: LZMA's options on some of Python's source, with the CPU `time` and the `size`."""
    text = Path(argparse.__file__).read_bytes()[:24_000]

    def measure(setting):
        started = thread_time()
        options = {"id": lzma.FILTER_LZMA2, **dict(zip(levels, setting, strict=True))}
        size = len(lzma.compress(text, lzma.FORMAT_RAW, filters=[options]))
        return thread_time() - started, size

    levels = {
        "dict_size": [2**12, 2**14, 2**16, 2**20],
        "mf": [lzma.MF_HC3, lzma.MF_HC4, lzma.MF_BT2, lzma.MF_BT3, lzma.MF_BT4],
        "mode": [lzma.MODE_FAST, lzma.MODE_NORMAL],
        "nice_len": [4, 8, 16, 64, 273],
        "depth": [1, 4, 16, 100],
        "lc": [0, 3],
    }
    settings = list(itertools.product(*levels.values()))
    time, size = np.transpose([measure(setting) for setting in settings])
    return pd.DataFrame(settings, columns=list(levels)).assign(time=time, size=size)
