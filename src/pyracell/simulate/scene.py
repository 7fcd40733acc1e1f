"""Where the cells lie and how thick they are, before any microscope looks at them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, texture, warp
from pyracell.simulate.shapes import closed, outline

_OUTLINES = 32  # A field's cells share this many outlines, each turned, mirrored and sized anew.
_ADHERENT = ("ragged", "star", "spindle", "branched")
_SLIVER = 0.1  # A cell that would show less of itself than this is not placed: nobody could count it.


@dataclass(frozen=True)
class Scene:
    """Maps of one field, all (Y, X)."""

    labels: NDArray[np.int32]
    radius_px: float
    shape_name: str
    cover: Picture
    """How many cells lie over each pixel."""
    nucleus: Picture
    """1 within a cell's nucleus."""
    rounded: NDArray[np.bool_]
    """By label: whether the cell has balled up to divide or die."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.labels.shape

    @cached_property
    def inside(self) -> Picture:
        return (self.labels > 0).astype(np.float32)

    @cached_property
    def rim(self) -> Picture:
        """1 on each cell's outermost pixels."""
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        return self.inside * (cv2.morphologyEx(self.labels.astype(np.float32), cv2.MORPH_GRADIENT, cross) > 0)

    @cached_property
    def depth(self) -> Picture:
        """From near 0 at a cell's rim to 1 at its deepest point; 0 outside."""
        distance = cv2.distanceTransform((self.inside - self.rim).astype(np.uint8), cv2.DIST_L2, 5).clip(0, 1e3) + 0.5
        deepest = np.ones(len(self.rounded), np.float32)
        np.maximum.at(deepest, self.labels.ravel(), distance.ravel())
        depth: Picture = self.inside * distance / deepest[self.labels]
        return depth

    @cached_property
    def dome(self) -> Picture:
        """The height of a ball with the cell's outline."""
        dome: Picture = np.sqrt(self.depth * (2 - self.depth))
        return dome

    def vary(self, rng: Generator, spread: float) -> Picture:
        """A random factor near 1 for each cell, spread over its pixels."""
        factors = np.exp(rng.normal(0, spread, len(self.rounded)).clip(-1.8 * spread, 2.5 * spread))
        return np.take(np.asarray(factors, np.float32), self.labels)


def make_scene(
    rng: Generator,
    shape: tuple[int, int],
    radius_px: float,
    shapes: dict[str, float],
    cells: int | None,
    *,
    packed: bool,
    nuclei: bool,
) -> Scene:
    """Scatter cells of one of `shapes` (name: odds). `packed` favours sheets; `nuclei` never form one."""
    name = str(rng.choice(list(shapes), p=np.array(list(shapes.values())) / sum(shapes.values())))
    sheet = cells is None and not nuclei and name != "rod" and rng.random() < (0.4 if packed else 0.2)
    colony = not sheet and not nuclei and rng.random() < {"rod": 0.8, "round": 0.15, "oval": 0.15}.get(name, 0)
    if cells is None:
        fill = rng.uniform(0.3, 1.1) if sheet or rng.random() < 0.25 else log_uniform(rng, 0.025, 0.6)
        fill = rng.uniform(0.15, 0.7) if colony else fill
        cells = max(1, int(fill * shape[0] * shape[1] / (np.pi * radius_px**2)))
    labels, cover, nucleus, rounded = _scatter(rng, shape, radius_px * (0.85 if sheet else 1), name, cells, colony)
    if sheet:
        labels = _spread(rng, labels, radius_px)
    elif colony and rng.random() < 0.85:
        labels = _nearest(labels)[1] * closed(labels > 0, radius_px * rng.uniform(0.25, 0.7))
    present = np.bincount(labels.ravel(), minlength=len(rounded)) > 0
    present[0] = True
    labels = (np.cumsum(present, dtype=np.int32) - 1)[labels]
    return Scene(labels, radius_px, name, cover, blur(nucleus, 0.4 + radius_px / 40) * (labels > 0), rounded[present])


def _scatter(
    rng: Generator, shape: tuple[int, int], radius_px: float, name: str, cells: int, colony: bool
) -> tuple[NDArray[np.int32], Picture, Picture, NDArray[np.bool_]]:
    """Drop cells one by one, often beside an earlier one. Where two overlap, the deeper one gets the pixel.

    In a `colony` they lie wall to wall.
    """
    labels = np.zeros(shape, np.int32)
    deepest, cover, nucleus = (np.zeros(shape, np.float32) for _ in range(3))
    wildness, spread, cling = rng.random(), rng.uniform(0.04, 0.28), rng.uniform(0, 0.95)
    overlap, nucleus_size = rng.uniform(0.02, 0.15 if name == "rod" else 0.35), rng.uniform(0.45, 0.85)
    aligned = colony or rng.random() < {"rod": 0.8, "spindle": 0.8, "branched": 0.5}.get(name, 0.2)
    rounding = sometimes(rng, 0.5, 0.02, 0.15) if name in _ADHERENT else 0
    outlines = [outline(rng, name, wildness) for _ in range(min(_OUTLINES, 2 * cells))]
    if name == "rod" and cells:  # They differ in length, and hardly in width.
        lengths = [np.ptp(points[:, 0]) for points in outlines]
        outlines = [points * length / np.median(lengths) for points, length in zip(outlines, lengths, strict=True)]
        spread /= 5
    if colony:
        cling, overlap = 1 - log_uniform(rng, 0.001, 0.02), rng.uniform(0.12, 0.25)
    placed: list[tuple[NDArray[np.float64], float, NDArray[np.float64]]] = []
    rounded = [False]
    for _ in range(cells * (25 if colony else 5)):
        ball = rng.random() < rounding
        radius = max(2.0, radius_px * np.exp(rng.normal(0, spread)) * (0.6 if ball else 1))
        points = outline(rng, "round", wildness) if ball else outlines[rng.integers(len(outlines))]
        points = points * radius * np.sign(rng.random(2) - 0.5)
        centre, turn, half = rng.uniform(0, shape[::-1]), rng.uniform(0, np.pi), np.ptp(points, axis=0) / 2
        if placed and rng.random() < cling:
            other, other_turn, other_half = placed[rng.integers(len(placed))]
            turn, side = (other_turn + rng.normal(0, 0.15) if aligned else turn), rng.uniform(0, 2 * np.pi)
            step = np.array([np.cos(side), np.sin(side)])
            if colony and name == "rod":  # Side by side, or end to end.
                step = step * [0.6, 0] + [0, np.sign(step[1])] if rng.random() < 0.75 else np.sign(step) * [1, 0]
            step *= (other_half + half) * (rng.uniform(0.78, 0.95) if colony else rng.uniform(0.95 - overlap, 1.05))
            centre = other + step @ _rotation(other_turn)
        corner, depth = _rasterise(points @ _rotation(turn) + centre)
        (x0, y0), (x1, y1) = np.maximum(corner, 0), np.minimum(corner + depth.shape[::-1], shape[::-1])
        if x1 <= x0 or y1 <= y0:
            continue
        box, seen = np.s_[y0:y1, x0:x1], depth[y0 - corner[1] : y1 - corner[1], x0 - corner[0] : x1 - corner[0]]
        body = seen > 0
        area = np.count_nonzero(body)
        if area < _SLIVER * np.count_nonzero(depth) or np.count_nonzero(cover[box][body]) > overlap * area:
            continue
        placed.append((centre, turn, half))
        rounded.append(ball)
        labels[box][seen > deepest[box]] = len(placed)
        np.maximum(deepest[box], seen, out=deepest[box])
        cover[box] += body
        _, thickness, _, heart = cv2.minMaxLoc(depth)
        width = thickness * nucleus_size * rng.uniform(0.85, 1.15)
        axes = 2 * width * min(2, np.sqrt(half[0] / half[1]) * rng.uniform(1, 1.3)), 2 * width
        cv2.ellipse(nucleus, ((corner + heart).tolist(), axes, np.degrees(turn)), [1], -1)
        if len(placed) == cells:
            break
    return labels, cover, nucleus, np.array(rounded)


def _rotation(turn: float) -> NDArray[np.float64]:
    return np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])


def _rasterise(points: NDArray[np.float64]) -> tuple[NDArray[np.int64], Picture]:
    """The (x, y) corner of a patch that holds the polygon, and each of its pixels' distance from the outside."""
    corner = np.floor(points.min(0)).astype(np.int64) - 1
    patch = np.zeros((np.ceil(points.max(0)).astype(np.int64) - corner + 2)[::-1], np.uint8)
    cv2.fillPoly(patch, [((points - corner) * 16).astype(np.int32)], [1], shift=4)
    return corner, cv2.distanceTransform(patch, cv2.DIST_L2, 3)


def _spread(rng: Generator, labels: NDArray[np.int32], radius_px: float) -> NDArray[np.int32]:
    """Let the cells grow until they meet."""
    distance, grown = _nearest(labels)
    reach = radius_px * rng.uniform(0.2, 0.9) * np.exp(0.4 * texture(rng, labels.shape, radius_px))
    sheet = (grown * (distance < reach)).astype(np.float32)
    return warp(rng, sheet, radius_px * 0.7, radius_px * rng.uniform(0, 0.07)).astype(np.int32)


def _nearest(labels: NDArray[np.int32]) -> tuple[Picture, NDArray[np.int32]]:
    """Each pixel's distance from the nearest cell, and that cell's label."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return distance, np.concatenate([[0], labels[labels > 0]], dtype=np.int32)[np.asarray(nearest, np.intp)]
