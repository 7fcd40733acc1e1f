"""The plot of docs/accuracy.md: python benchmarks/trade_off.py DATA/test/dsb2018 TIMES.json -o PLOT.png

TIMES.json comes from `benchmarks/peers.py --json`. Pyracell and the watershed are scored here.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from peers import watershed

import pyracell
from pyracell.datasets import find_labelled
from pyracell.metrics import score, summarise

STARDIST_AP50 = 0.86  # Its published figure on the same 50 images, with a model trained on that set alone.
METHODS = {
    "Pyracell": lambda image: pyracell.count(image).labels,
    "Watershed": lambda image: watershed(np.atleast_3d(image).mean(2))(),
}


def draw(times, scores, path):
    figure = Figure((7, 4), layout="constrained")
    axis = figure.subplots()
    for name, ap50 in scores.items():
        axis.scatter(times[name], ap50, s=60, color="#0072b2" if name == "Pyracell" else "0.35", zorder=3)
        label = f"{name}\n(published AP)" if name == "StarDist" else name
        axis.annotate(label, (times[name], ap50), (8, 0), textcoords="offset points", va="center")
    for number, name in enumerate(sorted(times.keys() - scores.keys(), key=times.get)):
        axis.axvline(times[name], color="0.7", linestyle=":")
        side = "right" if number % 2 else "left"
        axis.text(times[name], 0.41, f" {name}: time only ", rotation=90, ha=side, va="bottom", color="0.4")
    axis.set(xscale="log", xlim=(10, 4000), ylim=(0.4, 1), ylabel="AP at IoU 0.5 on DSB2018")
    axis.set_xlabel("Milliseconds for 520 x 696 pixels (neural peers: the network alone)")
    axis.xaxis.set_major_formatter("{x:g}")
    axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("times", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    options = parser.parse_args()
    pairs = [pair.load() for pair in find_labelled(options.data)]
    scores = {
        name: summarise([score(labels, method(image)) for image, labels in pairs]).ap50
        for name, method in METHODS.items()
    }
    print(scores)
    draw(json.loads(options.times.read_text()), scores | {"StarDist": STARDIST_AP50}, options.out)


if __name__ == "__main__":
    main()
