"""Which of a field's channels is counted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.errors import InputError
from pyracell.field import Field
from pyracell.stains import Stain, stain_of

_PREFERENCE = (Stain.NUCLEI, Stain.LIVE, Stain.BODY, Stain.TRANSMITTED, None, Stain.DEAD)


@dataclass(frozen=True)
class Choice:
    """The image that the model is given."""

    image: NDArray[Any]
    """(Y, X), or (Y, X, 3) for a colour picture, in stored units."""
    name: str
    """The channel's name; `rgb` for a colour picture and `grey` for a grey one that was saved in colour."""
    index: int | None
    """Its place in `Field.pixels`; None for a colour picture."""
    shows: Literal["nuclei", "cells", "unknown"] = "unknown"
    guessed: bool = False
    """Whether it was picked among several by its look alone."""


def choose_channel(field: Field, channel: str | int | None = None, *, taught: str | int | None = None) -> Choice:
    """The channel with this name or number from 1, else the one a model was `taught` on, else the best for counting."""
    if channel is None:
        channel = _taught_channel(field, taught)
    if field.rgb and (channel is None or str(channel).lower() in ("rgb", "grey")):
        return _picture(field.pixels)
    if channel is not None:
        return _single(field, channel_index(field, channel))
    options = candidates(field.channel_names)
    if field.default_channel is None:
        index = max(options, key=lambda i: nuclear_look(field.pixels[i])) if len(options) > 1 else options[0]
    elif field.default_channel in field.channel_names:
        index = field.channel_names.index(field.default_channel)
    else:
        raise InputError(
            f"the file of channel {field.default_channel}, which the other fields are counted in, is missing"
        )
    return _single(field, index, guessed=len(options) > 1)


def _taught_channel(field: Field, channel: str | int | None) -> str | int | None:
    """The `channel` that a model was taught on, if it has one, unless the field leaves no choice."""
    if channel is None or (len(field.pixels) == 1 and "missing_channel" not in field.flags):
        return None
    try:
        channel_index(field, channel)
    except InputError as error:
        if field.rgb:
            return None
        raise InputError(f"the model was taught on channel {channel}, and {error}. Name the one to count") from error
    return channel


def channel_index(field: Field, channel: str | int) -> int:
    """The place, from 0, of a channel given by name (in any case), by number from 1, or by a word of its name."""
    wanted = str(channel).strip().casefold()
    names = [name.casefold() for name in field.channel_names]
    if isinstance(channel, str) and wanted in names:
        return field.channel_names.index(channel) if channel in field.channel_names else names.index(wanted)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        if "missing_channel" in field.flags:
            raise InputError(f"a channel's file is missing, so it is unclear which is number {wanted}: use its name")
        return int(wanted) - 1
    word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])")
    partial = [index for index, name in enumerate(names) if word.search(name)]
    if len(partial) == 1 and len(wanted) > 1:
        return partial[0]
    listed = ", ".join(name if name == str(n) else f"{n} ({name})" for n, name in enumerate(field.channel_names, 1))
    raise InputError(
        f"{'several channels match' if partial else 'there is no channel'} '{channel}': the image has {listed}"
    )


def candidates(names: Sequence[str]) -> list[int]:
    """The channels that their names leave in the running: one, unless the names say too little."""
    stains = [stain_of(name) for name in names]
    best = min(stains, key=_PREFERENCE.index)
    tied = [index for index, stain in enumerate(stains) if stain is best]
    return tied if best is None else tied[:1]


def nuclear_look(plane: NDArray[Any]) -> float:
    """How much a (Y, X) plane looks like a nuclear stain: many solid bright objects on an even dark ground."""
    step = max(1, min(plane.shape) // 512)
    values = np.nan_to_num(plane[::step, ::step].astype(np.float32), posinf=0, neginf=0)
    smooth = cv2.blur(values, (3, 3))
    low, high = np.percentile(smooth, (1, 99.9))
    if high <= low:
        return 0.0
    grey = (np.clip((smooth - low) / (high - low), 0, 1) * 255).astype(np.uint8)
    bright = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    solid = cv2.morphologyEx(bright, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    # The share of the variance that two levels explain; spots, fibres and membranes do not survive the opening.
    two_levels = cv2.matchTemplate(grey, solid, cv2.TM_CCOEFF_NORMED).item() ** 2 if solid.any() else 0.0
    dark_ground = min(1.0, 2 * (1 - bright.mean()))
    # A marker of some nuclei looks as good as a stain of all, so the number of objects breaks near ties.
    return float(two_levels * dark_ground * cv2.connectedComponents(solid)[0] ** 0.1)


def _single(field: Field, index: int, *, guessed: bool = False) -> Choice:
    name = field.channel_names[index]
    stain = stain_of(name)
    if stain is None:
        return Choice(field.pixels[index], name, index, "unknown", guessed)
    return Choice(field.pixels[index], name, index, "nuclei" if stain in (Stain.NUCLEI, Stain.DEAD) else "cells")


def _picture(colours: NDArray[Any]) -> Choice:
    red, green, blue = colours
    nan = colours.dtype.kind == "f"
    if np.array_equal(red, green, equal_nan=nan) and np.array_equal(red, blue, equal_nan=nan):
        return Choice(red, "grey", 0)
    return Choice(np.stack((red, green, blue), axis=-1), "rgb", None)
