"""The result of a slide: its tiles, added up."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyracell.intervals import interval
from pyracell.pipeline import count_field
from pyracell.pool import map_items
from pyracell.readers import Slide
from pyracell.result import Result
from pyracell.segmentation import Model
from pyracell.settings import Settings
from pyracell.slides.labels import SlideLabels
from pyracell.slides.part import Part, count_part
from pyracell.slides.survey import sample_of, sample_threads, survey_of
from pyracell.summary import Tally
from pyracell.tables import Columns
from pyracell.tiling import CUT_AT_SEAM, Tile, plan_tiles

_DOUBTED = 0.1
"""A slide gets a flag that the tiles of this share of its cells have."""
_BAND_PIXELS = 2**24


class _Sums(NamedTuple):
    counts: list[int]
    tallies: list[Tally]
    flagged: Counter[str]
    """The cells found in the tiles with each flag."""
    found: int
    latent_count: float


@dataclass(frozen=True, eq=False, repr=False)
class SlideResult(Result):
    """`field`, `image` and `found` are those of the sample from which the slide's scale was settled."""

    tiles: Sequence[Tile] = ()
    part: Callable[[int], Part] = [].__getitem__
    """Gives what was found in the tile of that number."""

    @classmethod
    def of(cls, sample: Result, tiles: Sequence[Tile], part: Callable[[int], Part]) -> "SlideResult":
        return cls(sample.field, sample.settings, sample.choices, sample.by_channel, sample.found, None, tiles, part)

    @property
    def count(self) -> int:
        return self.tallies[0].count

    @property
    def interval(self) -> tuple[int, int] | None:
        scores = np.concatenate([part.cells["score"].copy() for part in self._parts()])
        disagreement = (self.latent_count - self._sums.found) * (self.count / self._sums.found if self.count else 0)
        return interval(replace(self.found, scores=scores, latent_count=self.count + disagreement))

    @cached_property
    def lazy_labels(self) -> SlideLabels:
        """Any part of `labels`, as `lazy_labels[rows, columns]`, with no need for the whole."""
        return SlideLabels(self.tiles, self.part, self._sums.counts)

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        """Mapped from a temporary file, so that only the parts in use take memory."""
        height, width = self.lazy_labels.shape
        with tempfile.TemporaryFile() as file:
            for top in range(0, height, step := max(1, _BAND_PIXELS // width)):
                file.write(self.lazy_labels[top : top + step, :].data)
            file.flush()
            return np.memmap(file, np.int32, "c", shape=(height, width))

    @cached_property
    def columns(self) -> Columns:
        tables = [part.cells for part in self._parts()]
        columns = {name: np.concatenate([cells[name] for cells in tables]) for name in tables[0].dtype.names or ()}
        return columns | {"cell": np.arange(1, self.count + 1)}

    @cached_property
    def tallies(self) -> list[Tally]:
        return self._sums.tallies

    @property
    def latent_count(self) -> float:
        return self._sums.latent_count

    def _cell_flags(self) -> list[str]:
        flagged, found = self._sums.flagged, self._sums.found
        if not found:
            return ["empty"]
        common = [flag for flag, cells in flagged.items() if cells >= _DOUBTED * found or flag == CUT_AT_SEAM]
        return [flag for flag in common if flag != "empty_region"]  # Most tiles lie outside any one region.

    @cached_property
    def _sums(self) -> _Sums:
        counts, found, latent_count = [], 0, 0.0
        tallies, flagged = [Tally()] * (1 + len(self.settings.selection.regions)), Counter[str]()
        for part in self._parts():
            counts.append(len(part.cells))
            tallies = [total + own for total, own in zip(tallies, part.tallies, strict=True)]
            flagged.update(dict.fromkeys(part.flags, part.found))
            found += part.found
            latent_count += part.latent_count
        return _Sums(counts, tallies, flagged, found, latent_count)

    def _parts(self) -> Iterator[Part]:
        return map(self.part, range(len(self.tiles)))


def count_slide(slide: Slide, model: Callable[[int | None], Model], settings: Settings) -> SlideResult:
    """Count a slide on this machine's cores. `model` gives the model for a number of threads."""
    sampler = model(sample_threads())
    sample = count_field(sample_of(slide, settings, sampler.channel), sampler, settings)
    survey = survey_of(sample)
    tiles = plan_tiles(slide.shape, survey.zoom)
    count = partial(count_part, slide, survey=survey, settings=settings)
    parts = [part for _, part in map_items(lambda tile, threads: count(tile, model=model(threads)), tiles)]
    return SlideResult.of(sample, tiles, parts.__getitem__)
