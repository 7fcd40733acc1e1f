"""Random microscope fields with exact labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyracell.errors import UsageError
from pyracell.simulate import camera, fluorescence, transmitted
from pyracell.simulate.chance import Picture, log_uniform
from pyracell.simulate.scene import Scene, make_scene

# For each mode: how it is drawn, how often it is picked, and the odds of each shape of cell.
_ANY_CELL = {"round": 2.5, "oval": 1.5, "ragged": 2, "spindle": 1.5, "star": 2, "branched": 5, "rod": 1}
_NUCLEUS = {"round": 3, "oval": 6, "lobed": 1.5}
_MODES: dict[str, tuple[Callable[[np.random.Generator, Scene], Picture], float, dict[str, float]]] = {
    "nuclei": (fluorescence.nuclei, 0.14, _NUCLEUS),
    "cytoplasm": (fluorescence.cytoplasm, 0.16, _ANY_CELL),
    "membrane": (fluorescence.membrane, 0.06, {"round": 3, "oval": 4, "ragged": 3}),
    "tissue": (fluorescence.tissue, 0.1, {"round": 1, "oval": 4, "ragged": 5}),
    "phase": (transmitted.phase, 0.14, _ANY_CELL),
    "brightfield": (transmitted.brightfield, 0.14, _ANY_CELL | {"round": 5}),
    "dic": (transmitted.dic, 0.07, _ANY_CELL),
    "stain": (transmitted.stain, 0.06, _NUCLEUS | {"spindle": 4}),
    "bacteria": (transmitted.phase, 0.06, {"rod": 1}),
    "chamber": (transmitted.suspension, 0.07, {"round": 6, "oval": 1}),
}
MODES = tuple(_MODES)
_DIAMETERS_PX = {"bacteria": (11, 26), "tissue": (11, 40), "chamber": (11, 45)}
_GLOWING = ("nuclei", "cytoplasm", "membrane", "tissue")


def known_mode(name: str) -> str:
    if name not in _MODES:
        raise UsageError(f"There is no imaging mode {name!r}. The modes are {', '.join(MODES)}.")
    return name


def simulate(
    seed: int,
    *,
    shape: tuple[int, int] = (520, 696),
    mode: str | None = None,
    diameter_px: float | None = None,
    cells: int | None = None,
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """One uint8 field, (Y, X) or (Y, X, 3), and its (Y, X) labels from 1 to N.

    What is not given is drawn from the seed. Fewer than `cells` are placed where no more fit.
    """
    rng = np.random.default_rng(seed)
    if mode is None:
        mode = str(rng.choice(MODES, p=[odds for _, odds, _ in _MODES.values()]))
    draw, _, shapes = _MODES[known_mode(mode)]
    radius = (diameter_px or log_uniform(rng, *_DIAMETERS_PX.get(mode, (12, 64)))) / 2
    if mode == "chamber" and cells is None:  # A suspension is diluted until it can be counted.
        cells = 1 + int(log_uniform(rng, 0.005, 0.15) * shape[0] * shape[1] / (np.pi * radius**2))
    scene = make_scene(rng, shape, radius, shapes, cells, packed=mode == "membrane", nuclei="lobed" in shapes)
    image = camera.photograph(rng, draw(rng, scene), scene, glowing=mode in _GLOWING, ruled=mode == "chamber")
    return image, scene.labels
