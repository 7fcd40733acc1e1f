"""Time the measurements and the outlines, without the network: `python benchmarks/measuring.py`."""

import time
import timeit

import numpy as np

from pyracell.field import Field
from pyracell.outlines import outlines
from pyracell.pipeline import count_field
from pyracell.segmentation import Segmentation
from pyracell.settings import Settings


class KnownCells:
    """A model that answers at once with a grid of discs, 30 pixels wide, as dense as 100 in a 520 x 696 field."""

    channel = None

    def __init__(self, across):
        y, x = np.ogrid[-30:30, -30:30]
        ids = np.arange(1, across**2 + 1, dtype=np.int32).reshape(across, across)
        self.labels = np.kron(ids, np.hypot(x, y) < 15)

    def segment(self, image, **_):
        count = int(self.labels[-30, -30])
        return Segmentation(self.labels, np.ones(count, np.float32), count, 1.0, 30.0, 1.0)


def best_ms(work):
    return 1000 * min(timeit.repeat(work, number=1, repeat=10, timer=time.process_time))


def report(across):
    model = KnownCells(across)
    pixels = np.random.default_rng(0).poisson(100 + 500 * (model.labels > 0)).astype(np.uint16)

    def tables():
        result = count_field(Field(pixels[None], ("DAPI",), pixel_size_um=0.65), model, Settings())
        return result.cells, result.summary

    tables_ms, outlines_ms = best_ms(tables), best_ms(lambda: outlines(model.labels))
    print(f"{across**2:5} cells: tables and flags {tables_ms:6.1f} ms, outlines {outlines_ms:6.1f} ms")


if __name__ == "__main__":
    for across in 10, 32, 71:
        report(across)
