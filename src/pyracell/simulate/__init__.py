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
    "nuclei": (fluorescence.nuclei, 0.17, _NUCLEUS),
    "cytoplasm": (fluorescence.cytoplasm, 0.19, _ANY_CELL),
    "membrane": (fluorescence.membrane, 0.1, {"round": 3, "oval": 4, "ragged": 3}),
    "phase": (transmitted.phase, 0.15, _ANY_CELL),
    "brightfield": (transmitted.brightfield, 0.19, _ANY_CELL | {"round": 5}),
    "dic": (transmitted.dic, 0.08, _ANY_CELL),
    "stain": (transmitted.stain, 0.05, _NUCLEUS | {"spindle": 2.5}),
    "bacteria": (transmitted.phase, 0.07, {"rod": 1}),
}
MODES = tuple(_MODES)
_GLOWING = ("nuclei", "cytoplasm", "membrane")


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
    radius = (diameter_px or (log_uniform(rng, 11, 26) if mode == "bacteria" else log_uniform(rng, 12, 64))) / 2
    scene = make_scene(rng, shape, radius, shapes, cells, packed=mode == "membrane", nuclei="lobed" in shapes)
    return camera.photograph(rng, draw(rng, scene), scene, glowing=mode in _GLOWING), scene.labels
