"""The last step of teaching: making the final counts, and not just the density, right on average.

Density that spills outside the outlines is not counted, and a clump that may hold one cell more is rounded down.
Both leave a count a few percent short, which one number in the network can put right.
"""

from collections.abc import Sequence

import numpy as np

from pyracell.errors import ModelError
from pyracell.model.file import ModelFile
from pyracell.model.pyramid import PyramidModel
from pyracell.teaching.guesses import cells_at, level
from pyracell.training.bank import Example
from pyracell.training.export import with_denser_cells

_LIMIT = 0.3  # In the log of the density.
_WILD = 3.0  # Likewise: more cells than pixels.
_PIXELS = 12_000_000
_SIDE = 1536


def levelled(file: ModelFile, examples: Sequence[Example], threads: int) -> ModelFile:
    """The model with its density scaled so that it counts as many cells in the `examples` as they hold."""
    model, seen, cells, pixels = PyramidModel(file, threads), [], 0, 0
    for index in np.random.default_rng(0).permutation(len(examples)):
        labels = examples[index].labels[:_SIDE, :_SIDE]
        seen.append(model.predict(examples[index].pixels[:, :_SIDE, :_SIDE].astype(np.float32), 1))
        cells, pixels = cells + len(np.unique(labels[labels > 0])), pixels + labels.size
        if pixels >= _PIXELS:
            break
    # A network that has gone astray can claim millions of cells, and cutting out that many would take hours.
    if not max(maps.log_density.max() for maps in seen) < _WILD:
        raise ModelError("Training diverged: the model sees cells everywhere. Check the labels, or try another --seed.")
    shift = level(lambda shift: sum(cells_at(maps, shift) for maps in seen) - cells, _LIMIT)
    return with_denser_cells(file, shift)
