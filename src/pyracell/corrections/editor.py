"""What counts as a cell in labels that someone has edited, and the edits that add or remove one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.corrections.shapes import REACH, Mask, cut_off, outline_around, patch_at
from pyracell.errors import UsageError
from pyracell.margins import Window
from pyracell.measure import Measurements
from pyracell.metrics import renumber

Labels = NDArray[np.integer[Any]]
Pixels = tuple[NDArray[np.intp], NDArray[np.intp]]

_SPECK = 0.05  # Of a typical cell's area.
_UNKNOWN_DIAMETER_PX = 20.0


class Edit(NamedTuple):
    """To be applied as `labels[edit.pixels] = edit.label`."""

    pixels: Pixels
    label: int


class Tally(NamedTuple):
    cells: int
    specks: int
    """Patches too small to be cells, such as an eraser leaves. They are neither counted nor saved."""


class Editor:
    """Judges (Y, X) labels against those that editing began with. It keeps no history, so any undo works with it.

    A cell that was left alone is one cell. Elsewhere each connected patch of one id is a cell, as it looks: a brush
    paints every new cell with the same id, and an eraser cuts a fused pair without giving either half a new one.
    """

    def __init__(self, image: NDArray[Any], start: Labels, diameter_px: float | None = None) -> None:
        """`image` is (Y, X) or (Y, X, 3). `diameter_px` is a typical cell's; by default, the median in `start`."""
        self.image = image
        self.start = start.copy()
        diameters = Measurements(start).diameter_px
        self.diameter_px = diameter_px or (float(np.median(diameters)) if len(diameters) else _UNKNOWN_DIAMETER_PX)
        self._min_area_px = _SPECK * np.pi / 4 * self.diameter_px**2

    def tally(self, labels: Labels) -> Tally:
        runs = Measurements(labels)
        cells, specks = len(runs.ids), 0
        for _, _, is_cell in self._edited_patches(runs):
            cells += int(is_cell.sum()) - 1
            specks += int((~is_cell).sum())
        return Tally(cells, specks)

    def cells(self, labels: Labels) -> NDArray[np.int32]:
        """(Y, X) labels from 1 to `tally(labels).cells`."""
        cells = renumber(labels)
        last = int(cells.max())
        for window, patches, is_cell in self._edited_patches(Measurements(labels)):
            if is_cell.tolist() != [True]:
                new_ids = (last + np.cumsum(is_cell)) * is_cell
                cells[window][patches > 0] = new_ids[patches[patches > 0] - 1]
                last += int(is_cell.sum())
        return renumber(cells)

    def add(self, labels: Labels, y: int, x: int) -> Edit:
        """One more cell at a pixel: outlined from the image, or cut from the cell that is there already."""
        if labels[y, x]:
            window, cell = _patch(labels, y, x)
            new = cut_off(cell, y - window[0].start, x - window[1].start)
            if min(new.sum(), cell.sum() - new.sum()) < max(self._min_area_px, 1):
                raise UsageError("That cell is too small to be two.")
        else:
            reach = int(REACH * self.diameter_px) + 2
            window = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
            free = labels[window] == 0
            new = outline_around(self.image[window], free, y - window[0].start, x - window[1].start, self.diameter_px)
            if new.sum() < self._min_area_px:
                raise UsageError("There is no room for a cell there.")
        return Edit(_pixels(window, new), self.unused_id(labels))

    def remove(self, labels: Labels, y: int, x: int) -> Edit:
        """Without the cell, or the speck, at a pixel."""
        if not labels[y, x]:
            raise UsageError("There is no cell there to remove.")
        same = labels == labels[y, x]
        if np.array_equal(same, self.start == labels[y, x]):
            return Edit(_pixels(_bounds(same), same[_bounds(same)]), 0)
        return Edit(_pixels(*_patch(labels, y, x)), 0)

    def unused_id(self, labels: Labels) -> int:
        return max(int(labels.max()), int(self.start.max())) + 1

    def _edited_patches(self, runs: Measurements) -> Iterator[tuple[Window, NDArray[Any], NDArray[np.bool_]]]:
        """For each id that gained or lost pixels: its window, its patches there from 1, and which are cells."""
        labels = runs.labels
        changed = labels != self.start
        run_ids = labels[runs.run_y, runs.run_x]
        for label in np.intersect1d(np.union1d(labels[changed], self.start[changed]), runs.ids):
            own = run_ids == label
            y, x = runs.run_y[own], runs.run_x[own]
            window = np.s_[y[0] : y[-1] + 1, x.min() : (x + runs.run_length[own]).max()]
            _, patches, stats, _ = cv2.connectedComponentsWithStats((labels[window] == label).astype(np.uint8))
            yield window, patches, stats[1:, cv2.CC_STAT_AREA] >= self._min_area_px


def _patch(labels: Labels, y: int, x: int) -> tuple[Window, Mask]:
    same = labels == labels[y, x]
    window = _bounds(same)
    return window, patch_at(same[window], y - window[0].start, x - window[1].start)


def _bounds(mask: Mask) -> Window:
    y, x = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return np.s_[y[0] : y[-1] + 1, x[0] : x[-1] + 1]


def _pixels(window: Window, mask: Mask) -> Pixels:
    y, x = np.nonzero(mask)
    return y + window[0].start, x + window[1].start
