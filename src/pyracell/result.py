"""What counting one field gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyracell.background import background_and_noise, darkness
from pyracell.channels import Choice, channel_index
from pyracell.field import Field
from pyracell.intervals import interval
from pyracell.measure import Measurements, keep_cells
from pyracell.quality import quality_flags
from pyracell.segmentation import Segmentation
from pyracell.selection import Selected
from pyracell.settings import Dyes, Selection, Settings, TrypanBlue
from pyracell.summary import Tally, area_figures, tally
from pyracell.tables import Columns, Row, to_records
from pyracell.tiling import Tile


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The cells of one field. `count`, the labels 1 to N and the rows of `cells` always agree.

    Measurements are made when they are first asked for.
    """

    field: Field
    settings: Settings
    choices: tuple[Choice, ...]
    """The channels that were outlined: the counted one, then the dead-cell dye if there is one."""
    by_channel: tuple[Segmentation, ...]
    """The cells of each."""
    found: Segmentation
    """All those cells together, before size limits, regions and the edge rule."""
    tile: Tile | None = None
    """Where the field lies, if it is the window of a slide's tile."""

    def __repr__(self) -> str:
        return f"Result(count={self.count}, channel={self.channel!r}, flags={self.flags})"

    @property
    def count(self) -> int:
        if self.settings.selection == Selection() and self.field.share is None and self.tile is None:
            return self.found.count
        return int(self._selected.kept.sum())

    @property
    def interval(self) -> tuple[int, int] | None:
        """The lowest and highest likely count, at 90%. None where the model was never calibrated."""
        return interval(self.found, None if self.count == self.found.count else self._selected.kept)

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        """(Y, X) at the image's own size: 0 is background, and the cells are 1 to `count`."""
        if self.count == self.found.count:
            return self.found.labels
        return keep_cells(self.found.labels, self._selected.kept)

    @cached_property
    def cells(self) -> NDArray[np.void]:
        """A record for each cell: use `cells["area_px"]`, `cells[0]` or `pandas.DataFrame(cells)`."""
        return to_records(self.columns)

    @cached_property
    def columns(self) -> Columns:
        """The same table as `cells`, as a dict of 1-D arrays."""
        selected, field = self._selected, self.field
        columns = selected.cells.geometry(self.pixel_size_um, selected.origin) | {"score": self.found.scores}
        if self.settings.selection.regions:
            columns["region"] = selected.region_names()
        for name, plane in zip(field.channel_names, field.pixels, strict=True):
            columns[f"mean_{name}"], columns[f"total_{name}"] = selected.cells.intensity(plane)
        if isinstance(self.settings.viability, TrypanBlue):
            # Of a colour picture, red is what the dye absorbs most.
            columns["darkness"] = darkness(field.pixels[self.choice.index or 0], selected.cells)
        return {"cell": np.arange(1, self.count + 1)} | {name: all_[selected.kept] for name, all_ in columns.items()}

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Reasons to doubt the count; `quality.FLAGS` explains them."""
        flags = self._cell_flags()
        if any(region["covered_percent"] is None for region in self.regions):
            flags.append("empty_region")
        if self.choice.guessed:
            flags.append("channel_guessed")
        return tuple(dict.fromkeys([*flags, *self.field.flags]))

    @cached_property
    def summary(self) -> Row:
        """The field's row of figures, as plain values."""
        low, high = self.interval or (None, None)
        row: Row = {"count": self.count, "count_low": low, "count_high": high}
        row |= {"flags": ";".join(self.flags), "channel": self.channel}
        row |= self._figures(self.tallies[0])
        if self.choice.shows == "cells":
            row["confluency_percent"] = row["covered_percent"]
        row |= {"latent_count": self.latent_count, "zoom": self.zoom, "diameter_px": self.diameter_px}
        row |= {"pixel_size_um": self.pixel_size_um, "z_planes": self.field.z_planes}
        if isinstance(stain := self.settings.viability, Dyes):
            row["dead_channel"] = self.field.channel_names[channel_index(self.field, stain.dead)]
        for name, plane in zip(self.field.channel_names, self.field.pixels, strict=True):
            row[f"background_{name}"], row[f"noise_{name}"] = background_and_noise(plane, self._selected.cells.glass)
        return row

    @cached_property
    def regions(self) -> list[Row]:
        """A row of figures for each region. A cell in two regions is in both rows, and once in `count`."""
        named = zip(self.settings.selection.regions, self.tallies[1:], strict=True)
        return [{"region": region.name} | self._figures(sums) for region, sums in named]

    @cached_property
    def tallies(self) -> list[Tally]:
        """The sums behind `summary`, and then those behind each of `regions`."""
        selected = self._selected
        return [tally(selected, selected.area), *(tally(selected, mask) for _, mask in selected.regions())]

    @property
    def latent_count(self) -> float:
        """The model's raw estimate for the whole field, before size limits, regions and the edge rule."""
        return float(self.found.latent_count)

    @property
    def choice(self) -> Choice:
        return self.choices[0]

    @property
    def channel(self) -> str:
        return self.choice.name

    @property
    def image(self) -> NDArray[Any]:
        """The (Y, X) or (Y, X, 3) picture that was counted, in stored units."""
        return self.choice.image

    @property
    def zoom(self) -> float:
        """The scale at which the network saw the image: 0.5 is half size."""
        return float(self.found.zoom)

    @property
    def diameter_px(self) -> float | None:
        """The typical diameter from which that scale was chosen."""
        return self.found.diameter_px and float(self.found.diameter_px)

    @property
    def pixel_size_um(self) -> float | None:
        return self.field.pixel_size_um

    @cached_property
    def _selected(self) -> Selected:
        cells = Measurements(self.found.labels, self.found.picture)
        return Selected(cells, self.settings.selection, self.field, self.tile, self.found.owned)

    def _cell_flags(self) -> list[str]:
        # Where most cells are dead, the live dye's channel has nothing to judge the focus by.
        main = int(np.argmax([one.count * one.contrast for one in self.by_channel]))
        shown, contrast = self.choices[main].image, self.by_channel[main].contrast
        return [*self.found.flags, *quality_flags(self.field, shown, self._selected.cells, self.found.scores, contrast)]

    def _figures(self, sums: Tally) -> Row:
        return area_figures(sums, self.pixel_size_um, self.settings.chamber)
