"""Setting aside what is not picture: missing values, a dark surround, the margins of a stitched image, a scale bar."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.aperture import surround_of

_SMALLEST_PICTURE_PX = 128**2  # Anything smaller on pure black is a cell, not a picture within margins.
_SMALLEST_BAR_PX = (2, 20)

Window = tuple[slice, slice]


def picture_of(planes: NDArray[np.float32]) -> tuple[NDArray[np.float32], Window]:
    """The part of (C, Y, X) planes that holds the picture, and where it lies. What remains of the margins is NaN."""
    whole = np.s_[0 : planes.shape[1], 0 : planes.shape[2]]
    if not np.isfinite([planes.min(), planes.max()]).all():
        outside = ~np.isfinite(planes).all(0)
    elif (margins := surround_of(planes)) is not None or (margins := _black_margins(planes)) is not None:
        outside = margins
    else:
        return _without_scale_bar(planes), whole
    left, top, width, height = cv2.boundingRect(np.asarray(~outside, np.uint8))
    window = np.s_[top : top + height, left : left + width] if width else whole
    return _without_scale_bar(np.where(outside, np.float32("nan"), planes)[:, *window]), window


def _black_margins(planes: NDArray[np.float32]) -> NDArray[np.bool_] | None:
    """Exact zeros that reach the border, around one solid picture whose own ground is not zero."""
    if all(edge.any(0).all() for edge in (planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1])):
        return None
    lit = np.asarray(planes.any(0), np.uint8)
    if np.count_nonzero(lit) < _SMALLEST_PICTURE_PX:
        return None
    dark = np.pad(lit == 0, 1, constant_values=True).astype(np.uint8)
    cv2.floodFill(dark, None, (0, 0), [2])
    outside = dark[1:-1, 1:-1] == 2
    # Cells on a ground of zero leave it a long, winding shore. Margins leave about the picture's perimeter.
    shore = np.count_nonzero(outside[1:] != outside[:-1]) + np.count_nonzero(outside[:, 1:] != outside[:, :-1])
    if shore > 6 * np.sqrt(np.count_nonzero(lit)) or np.count_nonzero(outside) < min(lit.shape):
        return None
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.approxPolyDP(cv2.convexHull(np.concatenate(contours)), 2, closed=True)
    straight = len(corners) <= 8 or cv2.boundingRect(lit)[2:] == lit.shape[::-1]
    return outside if straight else None  # One large round cell is no picture either.


def _without_scale_bar(planes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Paint over a solid bar at the brightest value and its caption, which would dim everything else when scaled."""
    ink = (planes == np.fmax.reduce(planes, axis=None)).any(0).view(np.uint8)
    if not np.prod(_SMALLEST_BAR_PX) <= np.count_nonzero(ink) <= ink.size // 4:
        return planes
    if not cv2.erode(ink, np.ones(_SMALLEST_BAR_PX, np.uint8)).any():  # Far quicker than naming every bright speck.
        return planes
    _, marks, boxes, _ = cv2.connectedComponentsWithStats(ink)
    left, top, width, height, area = np.asarray(boxes).T
    bars = (area == width * height) & (width >= 4 * height) & (width >= _SMALLEST_BAR_PX[1])
    bars &= height >= _SMALLEST_BAR_PX[0]
    if not bars.any():
        return planes
    near = np.zeros(len(boxes), bool)
    for bar in np.flatnonzero(bars):
        reach = max(40, 8 * height[bar], width[bar] // 2)
        near |= (abs(top - top[bar]) < reach) & (abs(left - left[bar] - width[bar] / 2) < width[bar] / 2 + reach)
    # Letters are strokes, whereas an overexposed cell is about as deep as it is wide.
    depth = np.zeros(len(boxes), np.float32)
    np.maximum.at(depth, marks[ink > 0], cv2.distanceTransform(ink, cv2.DIST_L2, 3)[ink > 0])
    erase = bars | (near & (depth < 0.3 * np.maximum(width, height)))
    erase[0] = False
    hole = cv2.dilate(erase[marks].view(np.uint8), np.ones((5, 5), np.uint8))
    hole = cv2.morphologyEx(hole, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))  # Thin strokes are fainter than the ink.
    return np.stack([cv2.inpaint(plane, hole, 3, cv2.INPAINT_NS) for plane in planes]).astype(np.float32)
