"""The work on one field. It and its arguments can be pickled, so any worker can do it."""

import errno
import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyracell.atomic import remove
from pyracell.channels import choose_channel
from pyracell.errors import InputError, ModelError
from pyracell.model import load_model
from pyracell.outlines import Outline, outlines
from pyracell.pipeline import count_field
from pyracell.readers import Source
from pyracell.result import Result
from pyracell.segmentation import Model
from pyracell.settings import Settings
from pyracell.tables import Row
from pyracell.writers.geojson import write_geojson
from pyracell.writers.masks import write_mask, write_tiled_mask, write_zarr
from pyracell.writers.overlays import add_stain, picture, write_overlay

if TYPE_CHECKING:
    from pyracell.slides.labels import SlideLabels

T = TypeVar("T")

PLACE = ("image", "scene", "plate", "well", "site", "time", "time_s", "z")
"""The columns that say which field a row is of."""
SUFFIXES = {
    "masks": "_masks.tif",
    "rois": "_RoiSet.zip",
    "geojson": ".geojson",
    "overlays": "_overlay.png",
    "zarr": "_masks.ome.zarr",
}
"""Each kind of file that a field can have, which is also the name of its folder."""
CRASHED = "every worker that tried to count it died: the file may be damaged, or the workers short of memory"
_BAD_NAME = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.ENOENT)  # The last is Windows's "too long".


@dataclass(frozen=True)
class Task:
    """How a field is counted, and what is written for it."""

    settings: Settings
    model: Path | None = None
    out: Path | None = None
    kinds: tuple[str, ...] = ()
    """Keys of `SUFFIXES`; none without `out`."""
    device: str = "cpu"
    model_sha256: str = ""

    def load(self, threads: int | None) -> Model:
        """The model, which each process loads once."""
        model = load_model(self.model, threads=threads, device=self.device)
        if model.sha256 != self.model_sha256:
            raise ModelError("The model has changed, or a worker has another: install one release of Pyracell on all.")
        return model

    @property
    def min_contrast(self) -> float:
        """The plate's contrast floor, with which a killed well looks as dark to the user as it did to the model."""
        return self.settings.shared[0].min_contrast if self.settings.shared else 0.0


@dataclass(frozen=True, slots=True)
class Order:
    """One field to count."""

    source: Source
    task: Task
    key: str = ""
    """Stands for its input and settings in the journal."""

    @property
    def pixel_count(self) -> int:
        return self.source.pixel_count

    @property
    def files(self) -> dict[str, str]:
        """For each kind, the path of the field's file within the output folder."""
        return {kind: f"{kind}/{self.source.stem}{SUFFIXES[kind]}" for kind in self.task.kinds}


@dataclass(frozen=True)
class Outcome:
    """All that the tables need of one field."""

    row: Row
    cells: NDArray[np.void] | None = None
    """None if the field could not be counted. Those of a slide are kept with its tiles, and not here."""
    regions: list[Row] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    """Of the field's files, by their paths within the output folder."""


def run_order(order: Order, threads: int | None = None) -> Outcome:
    """Count one field and write its files. A bad field gives an error row; only a bad model or disk raises."""

    def count(model: Model) -> tuple[Result, Row, NDArray[np.void]]:
        result = count_field(order.source.read(), model, order.task.settings)
        return result, result.summary, result.cells  # Measuring is lazy, and can fail too.

    counted = attempt(count, order.task.load(threads))
    return failed(order, counted) if isinstance(counted, str) else conclude(order, counted[0], counted[2])


def count_sample(order: Order, threads: int | None = None) -> Result | str:
    """Count a field, or the sample of a slide, for its scale alone."""
    from pyracell.slides.survey import sample_of, sample_threads

    def count(model: Model) -> Result:
        source, settings = order.source, order.task.settings
        sample = sample_of(source.slide(), settings, model.channel) if source.is_slide else source.read()
        return count_field(sample, model, settings)

    return attempt(count, order.task.load(threads or (sample_threads() if order.source.is_slide else None)))


def attempt(work: Callable[..., T], *arguments: Any) -> T | str:
    """The result of the work on one image, or why it failed."""
    try:
        return work(*arguments)
    except ModelError:
        raise
    except MemoryError:
        return "there is not enough memory to count it"
    except Exception as error:  # Whatever one file does, the others are still counted.
        return str(error) if isinstance(error, InputError) else repr(error)


def conclude(order: Order, result: Result, cells: NDArray[np.void], slide: "SlideLabels | None" = None) -> Outcome:
    """Write the files of a field that has been counted."""
    row, out = _row(order.source, "ok") | result.summary, order.task.out
    if out is None:
        return Outcome(row, cells, result.regions)
    try:
        _write({kind: out / name for kind, name in order.files.items()}, result, order.task, slide)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        return failed(order, f"its output files cannot be named after it ({error.strerror}): rename it")
    return Outcome(row, cells, result.regions, {name: digest(out / name) for name in order.files.values()})


def failed(order: Order, cause: str) -> Outcome:
    names, out = order.files.values(), order.task.out
    for name in names:
        if out and digest(out / name):
            remove(out / name)
    return Outcome(_row(order.source, "error") | {"error": cause}, digests=dict.fromkeys(names, ""))


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's files; empty where there is none."""
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir and is_file raise on a name that is too long.
        return hashlib.sha256(repr([(part.name, digest(part)) for part in sorted(path.iterdir())]).encode()).hexdigest()
    if not os.path.isfile(path):  # noqa: PTH113
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _write(paths: dict[str, Path], result: Result, task: Task, slide: "SlideLabels | None") -> None:
    def traced() -> Iterable[Outline]:
        return slide.outlines() if slide else outlines(result.labels)

    if slide:
        write_tiled_mask(paths["masks"], slide, result.count)
    else:
        write_mask(paths["masks"], result.labels)
    if "zarr" in paths:
        write_zarr(paths["zarr"], slide or result.labels, result.count, result.pixel_size_um)
    if "overlays" in paths:
        write_overlay(paths["overlays"], _picture(result, task), result.labels)
    if "geojson" in paths:
        write_geojson(paths["geojson"], traced())
    if "rois" in paths:
        from pyracell.writers.rois import write_rois

        write_rois(paths["rois"], traced())


def _picture(result: Result, task: Task) -> NDArray[np.uint8]:
    shown = picture(result.image, task.min_contrast)
    if dye := result.summary.get("dead_channel"):  # Dead cells are outlined too, and show only there.
        return add_stain(shown, choose_channel(result.field, dye).image, result.by_channel[-1].contrast)
    return shown


def _row(source: Source, status: str) -> Row:
    place = {name: value for name in PLACE if (value := getattr(source, name)) is not None}
    return place | {"status": status, "stem": source.stem}
