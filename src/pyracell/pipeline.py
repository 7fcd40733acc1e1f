"""Counting one field: the one path that the library and the command share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from numpy.typing import NDArray

from pyracell.channels import Choice, channel_index, choose_channel
from pyracell.debris import without_debris, without_unstained
from pyracell.errors import InputError
from pyracell.field import Field
from pyracell.normalise import IntensityRange
from pyracell.result import Result
from pyracell.segmentation import Model, Segmentation, TileModel
from pyracell.settings import Dyes, Scale, Settings
from pyracell.tiling import Tile
from pyracell.union import union


def count_field(field: Field, model: Model, settings: Settings) -> Result:
    """Choose the channel and find its cells. Raises InputError if the field lacks what the settings need."""

    def segment(image: NDArray[Any], scale: Scale, _: int) -> Segmentation:
        diameter_px = settings.diameter_px or scale.diameter_px
        return model.segment(image, diameter_px=diameter_px, min_contrast=scale.min_contrast)

    return _count(field, model, settings, segment)


def count_tile(
    field: Field, model: TileModel, settings: Settings, tile: Tile, intensities: Sequence[IntensityRange]
) -> Result:
    """The same for the window of a slide's tile, with the slide's range for each channel that is outlined."""
    return _count(field, model, settings, lambda image, _, n: model.segment_tile(image, tile, intensities[n]), tile)


def _count(
    field: Field,
    model: Model,
    settings: Settings,
    segment: Callable[[NDArray[Any], Scale, int], Segmentation],
    tile: Tile | None = None,
) -> Result:
    field = replace(field, pixel_size_um=settings.pixel_size_um or field.pixel_size_um)
    if field.pixel_size_um is None:
        _refuse_micrometres(settings)
    choices = _channels_to_outline(field, model, settings)
    scales = settings.shared or (Scale(),) * len(choices)
    by_channel = [
        without_debris(segment(choice.image, scale, number), choice.image, scale)
        for number, (choice, scale) in enumerate(zip(choices, scales, strict=True))
    ]
    if isinstance(settings.viability, Dyes):
        by_channel[1] = without_unstained(by_channel[1], choices[1].image)
    if field.share is None:  # The tiles of a mosaic have no border between them.
        field = replace(field, share=by_channel[0].interior)
    return Result(field, settings, tuple(choices), tuple(by_channel), reduce(union, by_channel), tile)


def _channels_to_outline(field: Field, model: Model, settings: Settings) -> list[Choice]:
    dyes = settings.viability
    if not isinstance(dyes, Dyes):
        return [choose_channel(field, settings.channel, taught=model.channel)]
    dead = choose_channel(field, field.channel_names[channel_index(field, dyes.dead)])
    named = settings.channel if dyes.live is None else dyes.live
    others = [name for name in field.channel_names if name != dead.name]
    living = choose_channel(field, others[0] if named is None and len(others) == 1 else named)
    if living.name == dead.name:
        raise InputError(f"channel {dead.name} holds the dead-cell dye: name another that shows the living cells")
    return [living, dead]


def _refuse_micrometres(settings: Settings) -> None:
    limits = settings.selection.min_diameter_um or settings.selection.max_diameter_um
    if limits or settings.chamber:
        raise InputError(
            f"the image has no pixel size that can be trusted, and {'a limit in um' if limits else 'cells per mL'} "
            "needs one: give --pixel-size (pixel_size_um in Python)"
        )
