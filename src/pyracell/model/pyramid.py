"""Running the pyramid network: normalise, choose the scale, predict, decode."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyracell.decode import Cells, decode
from pyracell.familiar import UNLIKE_TRAINING, is_unfamiliar, stray_cells
from pyracell.glass import busiest, is_blank, scanned
from pyracell.maps import STRIDE, Maps
from pyracell.margins import picture_of
from pyracell.measure import keep_cells
from pyracell.model.file import ModelFile
from pyracell.model.session import Session
from pyracell.normalise import IntensityRange, as_planes, intensity_range, normalise
from pyracell.resize import resize_cells, zoom_planes, zoomed_shape
from pyracell.scale import GIVEN_PX, CellSize, Level, cell_size, choose_level, suits, zoom_for
from pyracell.segmentation import Segmentation
from pyracell.tiling import CUT_AT_SEAM, Tile, fits_whole, plan_tiles

_SAMPLE_PX, _GLANCE_PX = 1024, 448
_Flags = tuple[str, ...]
_Sizer = Callable[[float], CellSize]


class PyramidModel:
    def __init__(self, file: ModelFile, threads: int | None = None, device: str = "cpu") -> None:
        self._file = file
        self.channel: str | int | None = file.settings.get("channel")
        self._session = Session(file.graph, threads, device)

    @property
    def sha256(self) -> str:
        return self._file.sha256

    def segment(
        self, image: NDArray[Any], *, diameter_px: float | None = None, min_contrast: float = 0.0
    ) -> Segmentation:
        planes, window = picture_of(as_planes(image))
        intensities = intensity_range(planes, min_contrast)
        look, glance = cache(partial(self._look, planes, intensities)), partial(self._glance, planes, intensities)
        zoom, contradicted = self._level(lambda zoom: look(zoom)[1], glance, planes.shape[1:], diameter_px)
        maps, size = look(zoom)
        seen = decode(maps)
        if fits_whole(planes.shape[1:], zoom):
            cells, cramped = resize_cells(seen, maps.mask, zoom, planes.shape[1:]), False
        else:
            cells, cramped = self._in_tiles(planes, intensities, zoom)
        labels = np.zeros(image.shape[:2], np.int32)
        labels[window] = cells.labels
        found_px = size.diameter_px / zoom if len(cells.scores) and size.cover else None
        picture = np.zeros(labels.shape, bool)
        picture[window] = ~np.isnan(planes[0])
        stray = stray_cells(maps, seen)
        flags = _flags(maps, size, seen, stray, cramped, contradicted)
        found = self._found(replace(cells, labels=labels), zoom, found_px, intensities, flags, picture)
        border_px = self._file.settings.get("border_px", 0)
        return replace(found, stray_per_cell=stray / max(1, len(seen.scores)), border_px=border_px)

    def segment_tile(self, image: NDArray[Any], tile: Tile, intensities: IntensityRange) -> Segmentation:
        planes = scanned(as_planes(image), intensities)
        cells, flags = self._tile(planes, tile, intensities)
        return self._found(cells, tile.zoom, None, intensities, flags, ~np.isnan(planes[0]))

    def predict(self, planes: NDArray[np.float32], zoom: float) -> Maps:
        """The maps of normalised (C, Y, X) planes at a zoom, with no cell in the padding."""
        height, width = zoomed_shape(planes.shape[1:], zoom)
        padded = np.zeros((1, 3, height + -height % STRIDE, width + -width % STRIDE), np.float32)
        padded[0, :, :height, :width] = zoom_planes(planes, zoom)
        maps = Maps(*(output[0] for output in self._session.run(padded)))
        maps.mask[height:] = np.minimum(maps.mask[height - 1], 0)
        maps.mask[:, width:] = np.minimum(maps.mask[:, width - 1, None], 0)
        return maps

    def _level(self, look: _Sizer, glance: _Sizer, shape: tuple[int, ...], diameter_px: float | None) -> Level:
        taught = self._file.settings.get("zoom")
        if taught and suits(diameter_px * taught if diameter_px else look(taught).diameter_px):
            return Level(taught)
        return Level(zoom_for(diameter_px, GIVEN_PX)) if diameter_px else choose_level(look, glance, shape)

    def _look(self, planes: NDArray[np.float32], intensities: IntensityRange, zoom: float) -> tuple[Maps, CellSize]:
        """At the whole image or, where that is too large at this zoom, at its busiest part."""
        if not fits_whole(planes.shape[1:], zoom):
            planes = planes[:, *busiest(planes, max(1, round(_SAMPLE_PX / zoom)))]
        maps = self.predict(normalise(planes, intensities), zoom)
        return maps, cell_size(maps)

    def _glance(self, planes: NDArray[np.float32], intensities: IntensityRange, zoom: float) -> CellSize:
        return self._look(planes[:, *busiest(planes, round(_GLANCE_PX / zoom))], intensities, zoom)[1]

    def _tile(self, planes: NDArray[np.float32], tile: Tile, intensities: IntensityRange) -> tuple[Cells, _Flags]:
        """The cells in a tile's window. Its flags tell whether one of its own needs more context."""
        normalised = normalise(planes, intensities)
        if is_blank(normalised):
            return Cells(np.zeros(planes.shape[1:], np.int32), np.zeros(0, np.float32), 0.0, np.zeros(0, bool)), ()
        maps = self.predict(normalised, tile.zoom)
        seen = decode(maps, tile.zoomed_core)
        cells = resize_cells(seen, maps.mask, tile.zoom, planes.shape[1:])
        assert cells.owned is not None
        cramped = tile.cramps(cells.labels, cells.owned)
        return cells, _flags(maps, cell_size(maps), seen, stray_cells(maps, seen), cramped)

    def _in_tiles(self, planes: NDArray[np.float32], intensities: IntensityRange, zoom: float) -> tuple[Cells, bool]:
        labels, latent_count, any_cramped = np.zeros(planes.shape[1:], np.int32), 0.0, False
        scores: list[float] = []
        for planned in plan_tiles(labels.shape, zoom):
            for tile in planned, planned.widened():
                cells, flags = self._tile(planes[:, *tile.window], tile, intensities)
                if CUT_AT_SEAM not in flags:
                    break
            assert cells.owned is not None
            own = keep_cells(cells.labels, cells.owned)
            np.add(own, len(scores), out=labels[tile.window], where=own > 0)
            scores += cells.scores[cells.owned].tolist()
            latent_count += cells.latent_count
            any_cramped |= CUT_AT_SEAM in flags
        return Cells(labels, np.array(scores, np.float32), latent_count), any_cramped

    def _found(
        self,
        cells: Cells,
        zoom: float,
        diameter_px: float | None,
        intensities: IntensityRange,
        flags: _Flags,
        picture: NDArray[np.bool_],
    ) -> Segmentation:
        return Segmentation(
            cells.labels,
            cells.scores,
            cells.latent_count,
            zoom,
            diameter_px,
            intensities.span,
            flags=flags,
            picture=None if picture.all() else picture,
            interval_factor=self._file.settings.get("interval_factor"),
            intensities=intensities,
            owned=cells.owned,
        )


def _flags(maps: Maps, size: CellSize, cells: Cells, stray: float, cramped: bool, contradicted: bool = False) -> _Flags:
    unlike = contradicted or is_unfamiliar(maps, size.trust, len(cells.scores), stray)
    raised = {UNLIKE_TRAINING: unlike, CUT_AT_SEAM: cramped}
    return tuple(flag for flag, is_raised in raised.items() if is_raised)
