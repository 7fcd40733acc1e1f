import cv2
import numpy as np
import pytest

from pyracell.segmentation import Segmentation


class ThresholdModel:
    """Outlines whatever differs from the median by more than 100, so that tests of logic do not need the network."""

    sha256 = "0"
    channel = None

    def segment(self, image, *, diameter_px=None, min_contrast=0.0):
        grey = np.nan_to_num(image.astype(float) if image.ndim == 2 else image.mean(axis=2))
        number, labels = cv2.connectedComponents((abs(grey - np.median(grey)) > 100).astype(np.uint8))
        count = number - 1
        found_px = float(np.sqrt(4 / np.pi * (labels > 0).sum() / count)) if count else None
        contrast = max(float(np.ptp(grey)), min_contrast)
        return Segmentation(labels, np.ones(count, np.float32), float(count), 1.0, diameter_px or found_px, contrast)


@pytest.fixture
def model():
    return ThresholdModel()


@pytest.fixture
def discs():
    def draw(centres, values=1000, radii=6, shape=(100, 120), background=0):
        """A uint16 image with a disc at each (x, y)."""
        image = np.full(shape, background, np.uint16)
        values, radii = (np.broadcast_to(each, len(centres)) for each in (values, radii))
        for (x, y), value, radius in zip(centres, values, radii, strict=True):
            cv2.circle(image, (int(x), int(y)), int(radius), int(value), -1)
        return image

    return draw
