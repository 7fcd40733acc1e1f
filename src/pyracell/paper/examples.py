"""Labelled images as the methods take them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.datasets import Labelled
from pyracell.model.published import grey

BLURRED_SHARE = 0.25
"""How many of the views that each method learns from are blurred."""
MOST_BLUR = 48

_In = TypeVar("_In")
_Out = TypeVar("_Out")


@dataclass(frozen=True)
class Example:
    image: NDArray[np.float32]
    """(Y, X), in stored units."""
    mask: NDArray[np.bool_]
    count: int


def load_example(pair: Labelled) -> Example:
    pixels, labels = pair.load()
    return Example(grey(pixels), labels > 0, int(labels.max()) if pair.known_count is None else pair.known_count)


def defocus(image: NDArray[np.float32], focus: int) -> NDArray[np.float32]:
    """BBBC005's blur F: an F x F Gaussian with sigma F / 4 and zero padding."""
    taps, anchor = cv2.getGaussianKernel(focus, focus / 4), ((focus - 1) // 2,) * 2
    return np.asarray(cv2.sepFilter2D(image, -1, taps, taps, anchor=anchor, borderType=cv2.BORDER_CONSTANT), np.float32)


def on_all_cores(work: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out]:
    with ThreadPoolExecutor(min(16, cpu_count() or 1)) as pool:
        return list(pool.map(work, items))
