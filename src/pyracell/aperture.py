"""Finding the dark surround of an eyepiece or a field stop, which would take up the contrast that the cells need."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.scale import CROP_PX, FILLS

_SIDE = 200  # The shorter side of the reduced image.
_DIM_CELL, _DARK, _LIT = 0.06, 0.3, 0.6  # Of the light in the middle of the image.
_FADE = 12  # The light reaches `_LIT` within this many reduced pixels of the dark. A vignette takes far longer.
_SHADED = 0.96  # Of the light at that distance, on the view's dimmest side.


def surround_of(planes: NDArray[np.float32]) -> NDArray[np.bool_] | None:
    """(Y, X): the dark around one convex, lit view in finite (C, Y, X) planes, with its blurred edge."""
    height, width = planes.shape[1:]
    if min(height, width) <= CROP_PX:  # A crop may show one cell on a dark ground.
        return None
    middle = planes[:, height // 4 : -height // 4 : height // 64, width // 4 : -width // 4 : width // 64].max(0)
    low, light, high = np.percentile(middle, (30, 60, 99.5))
    corner = planes[:, :: height - 1, :: width - 1].max(0).min()
    if not (corner < _DARK * light and low > _LIT * light > _DIM_CELL * high > 0):
        return None
    zoom = _SIDE / min(height, width)
    small = cv2.resize(planes.max(0), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) / np.float32(light)
    view = _hull(small >= _DARK)
    if view.mean() > 0.999 or min(cv2.boundingRect(view)[2:]) < FILLS * _SIDE:
        return None
    depth = np.rint(cv2.distanceTransform(np.pad(view, 1), cv2.DIST_L2, 5)[1:-1, 1:-1])
    rim_light = np.percentile(small[depth == _FADE], 10)
    bumps = cv2.morphologyEx(np.minimum(small, _DARK), cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    beyond = cv2.dilate(view, np.ones((5, 5), np.uint8)) == 0
    # Tissue or a colony that glows on a dark ground has bays in its shore, or dim cells beyond it.
    if rim_light < _LIT or np.mean(small[depth == 2] < _DARK) > 0.1 or (bumps[beyond] > _DIM_CELL).any():
        return None
    clear = _hull(small >= _SHADED * rim_light)
    if not np.median(small[view == 0]) and not np.any(depth[clear == 0] > 1):
        return None  # The sharp, black margin of a stitched image is found to the pixel.
    return np.asarray(cv2.resize(clear.astype(np.float32), (width, height)) < 1)


def _hull(lit: NDArray[np.bool_]) -> NDArray[np.uint8]:
    hull = np.zeros(lit.shape, np.uint8)
    if lit.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(lit.view(np.uint8))), [1])
    return hull
