"""Warm `pyracell.count`, with the cells' table, on inputs of other sizes and kinds: python benchmarks/inputs.py"""

from statistics import median

import numpy as np
from batch import seconds

import pyracell
from pyracell.simulate import simulate

FIELD = (520, 696)


def nuclei(shape, cells=100, diameter_px=24, seed=3):
    """A simulated field, mirrored to fill `shape`."""
    field = np.atleast_3d(simulate(seed, mode="nuclei", diameter_px=diameter_px, cells=cells)[0]).max(2)
    padding = [(0, max(0, size - own)) for size, own in zip(shape, FIELD, strict=True)]
    return np.pad(field, padding, "symmetric")[: shape[0], : shape[1]]


def milliseconds(inputs):
    """The inputs take turns, so that a machine that drifts treats all alike. Each turn's first call only warms up."""
    times = {name: [] for name in inputs}
    for name, image in [*inputs.items()] * 7:
        times[name] += [seconds(lambda image=image: pyracell.count(image).cells) for _ in range(3)][1:]
    return {name: 1000 * median(each) for name, each in times.items()}


def main():
    usual = nuclei(FIELD).astype(np.uint16) * 16
    inputs = {
        "520 x 696, 16 bits": usual,
        "256 x 256": nuclei((256, 256)),
        "2048 x 2048": nuclei((2048, 2048)),
        "2048 x 2048, crowded": nuclei((2048, 2048), cells=450, diameter_px=18),
        "RGB": (nuclei(FIELD)[..., None] * (0.2, 0.5, 1)).astype(np.uint8),
        "float64": usual / 4095,
        "Cells of 7 pixels": nuclei(FIELD, cells=400, diameter_px=7),
        "Cells of 100 pixels": nuclei(FIELD, cells=10, diameter_px=100),
        "Nuclei with stained cytoplasm": nuclei(FIELD, seed=0),
        "Empty": np.random.default_rng(0).poisson(100, FIELD),
    }
    times = milliseconds(inputs | {"fixed": usual[:32, :32]})
    fixed = times["fixed"]
    per_pixel = {name: (times[name] - fixed) / np.prod(image.shape[:2]) for name, image in inputs.items()}
    print(f"| Input | Cells | Time (ms) | Per pixel, against the first (less {fixed:.1f} ms of fixed cost) |")
    print("|---|---:|---:|---:|")
    for name, image in inputs.items():
        ratio = per_pixel[name] / next(iter(per_pixel.values()))
        print(f"| {name} | {pyracell.count(image).count:,} | {times[name]:.0f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
