"""A model that needs no network. As a script: `stand_in.py N ARGS...` runs the command, and dies at its Nth rename."""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from pyracell.batch import run, task
from pyracell.cli import main
from pyracell.segmentation import Segmentation


class Threshold:
    sha256 = "0" * 64
    channel = None

    def __init__(self):
        self.calls = []

    def segment(self, image, *, diameter_px=None, min_contrast=0.0):
        self.calls.append((diameter_px, min_contrast))
        grey = image.astype(float) if image.ndim == 2 else image.mean(axis=2)
        contrast = max(np.ptp(grey), min_contrast, 50)
        number, labels = cv2.connectedComponents((abs(grey - np.median(grey)) > contrast / 4).astype(np.uint8))
        count = number - 1
        found_px = float(np.sqrt(4 / np.pi * (labels > 0).sum() / count)) if count else None
        return Segmentation(labels, np.ones(count, np.float32), count, 1.0, diameter_px or found_px, float(contrast))


def install(assign=setattr):
    model = Threshold()
    for module in run, task:
        assign(module, "load_model", lambda path, **options: model)
    return model


if __name__ == "__main__":
    install()
    renames, replace = itertools.count(1), Path.replace

    def replace_or_die(draft, path):
        if sys.argv[1] == "wait" and path.suffix == ".tif":
            print("waiting", flush=True)
            time.sleep(60)
        if str(next(renames)) == sys.argv[1]:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return replace(draft, path)

    Path.replace = replace_or_die
    main(sys.argv[2:])
