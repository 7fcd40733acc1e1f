"""Train the bundled model. docs/model-card.md gives the exact commands that made the one in the package."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, groupby
from pathlib import Path

import cv2
import numpy as np

from pyracell.datasets import Labelled, find_labelled
from pyracell.model.file import ModelFile
from pyracell.paper.examples import defocus
from pyracell.simulate import simulate
from pyracell.simulate.chance import log_uniform
from pyracell.training.bank import Entry, Example
from pyracell.training.corpus import entries_of, with_share
from pyracell.training.fit import Plan, fit
from pyracell.training.loop import Budget, Progress

# The share of the crops that each folder of the training data gets.
SHARES = {
    "dsb2018": 0.21,
    "bbbc039": 0.065,
    "bsst265": 0.075,
    "bbbc005": 0.055,
    "usiigaci": 0.09,
    "tnbc": 0.055,
    "bbbc030": 0.015,
    "bbbc009": 0.005,
    "yeast": 0.003,
}
SIMULATED_SHARE = 1 - sum(SHARES.values())


def real(pair: Labelled, seed: int) -> list[Entry]:
    image, labels = pair.load()
    if pair.known_count is None:
        return entries_of(Example.of(image, labels))
    # BBBC005: the sharp field and three blurs of it, each also shown whole, since its count is known.
    rng = np.random.default_rng(seed)
    entries = []
    for focus, whole_odds in ((1, 2), (rng.integers(2, 19), 1), (rng.integers(19, 36), 1), (rng.integers(36, 51), 1)):
        example = Example.of(as_published(rng, np.atleast_3d(image).mean(2), int(focus)), labels)
        whole = Entry(example, 0, whole_odds * (pair.known_count + 10) ** 0.5 * pair.stain)
        first, *smaller = entries_of(example)
        entries += [whole._replace(crop_odds=first.crop_odds), *smaller]
    return entries


def as_published(rng: np.random.Generator, image: np.ndarray, focus: int) -> np.ndarray:
    """BBBC005's own blur, and the faint noise that saving as WebP took away."""
    image = defocus(image.astype(np.float32), focus)
    return (image + rng.standard_normal(image.shape, np.float32) * (1 if focus == 1 else 0.3)).round().clip(0, 255)


def simulated(seed: int) -> list[Entry]:
    """Mostly ordinary fields; some empty, and some with large cells, whose fine detail must not pass for cells."""
    rng = np.random.default_rng([seed, 1])
    kind = rng.choice(["ordinary", "empty", "ruling", "large"], p=[0.83, 0.075, 0.035, 0.06])
    side = 512 if kind == "large" else 320
    diameter_px = log_uniform(rng, 64, 200) if kind == "large" else None
    mode, cells = "chamber" if kind == "ruling" else None, 0 if kind in ("empty", "ruling") else None
    image, labels = simulate(seed, shape=(side, side), mode=mode, diameter_px=diameter_px, cells=cells)
    odds = 0.5 + np.sqrt(np.mean(labels > 0))  # A crowded field has more to teach.
    return [Entry(level, odds * share) for level, share in Example.of(image, labels).levels()]


def gather(data: Path, fields: int, seed: int) -> list[Entry]:
    pairs = find_labelled(data)
    first = seed * 10**6
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        loaded = pool.map(real, pairs, range(first, first + len(pairs)), chunksize=4)
        drawn = pool.map(simulated, range(first, first + fields), chunksize=8)
        entries = []
        for name, group in groupby(zip(pairs, loaded, strict=True), lambda item: item[0].set_name):
            entries += with_share(chain.from_iterable(levels for _, levels in group), SHARES[name])
        return entries + with_share(chain.from_iterable(drawn), SIMULATED_SHARE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with the sets {', '.join(SHARES)}")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="a model to go on from, in place of random weights")
    parser.add_argument("--simulated", type=int, default=12000, help="how many fields to simulate")
    parser.add_argument("--rate", type=float, default=Plan.rate)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    start = options.start and ModelFile.read(options.start)
    entries = gather(options.data, options.simulated, options.seed)
    print(f"{len(entries)} images and levels", flush=True)
    losses = []

    def report(progress: Progress) -> None:
        losses.append(progress.loss)
        if progress.steps in (20, 200, 400) or progress.steps % 2000 == 0 or progress.done == 1:
            print(f"step {progress.steps}, {progress.seconds:.0f} s, loss {np.mean(losses):.4f}", flush=True)
            losses.clear()

    plan = Plan(Budget(options.minutes), start, options.rate, options.seed, compiled=True)
    fit(entries, plan, options.out, report)


if __name__ == "__main__":
    main()
