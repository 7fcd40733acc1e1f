"""`pyracell simulate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def simulate(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the images, their masks and truth.csv.")],
    images: Annotated[int, typer.Option(min=1, help="How many images to write.")] = 16,
    mode: Annotated[
        list[str] | None,
        typer.Option(
            help="nuclei, cytoplasm, membrane, phase, brightfield, dic, stain or bacteria. By default each in turn."
        ),
    ] = None,
    size: Annotated[tuple[int, int], typer.Option(min=32, max=4096, help="Height and width.")] = (520, 696),
    cells: Annotated[int | None, typer.Option(min=0, max=100_000, help="Cells in each image, if they fit.")] = None,
    diameter: Annotated[float | None, typer.Option(min=4, max=400, help="The cells' diameter in pixels.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same images.")] = 0,
) -> None:
    """Write simulated microscope images with exact labels."""
    import numpy as np
    import tifffile
    from rich.console import Console
    from rich.progress import track

    from pyracell import simulate as simulator
    from pyracell.errors import UsageError
    from pyracell.writers.masks import write_mask
    from pyracell.writers.tables import write_table

    modes = [simulator.known_mode(name) for name in mode or simulator.MODES]
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder. Name a new one, so that nothing is overwritten.")
    rows, console = [], Console(stderr=True)
    for index in track(range(images), "Simulating", console=console, transient=True, disable=not console.is_terminal):
        name, own_seed = modes[index % len(modes)], int(np.random.default_rng([seed, index]).integers(2**62))
        image, labels = simulator.simulate(own_seed, shape=size, mode=name, diameter_px=diameter, cells=cells)
        stem = f"{name}_{index + 1:04d}"
        write_mask(out / f"{stem}_masks.tif", labels)
        tifffile.imwrite(out / f"{stem}.tif", image, photometric="rgb" if image.ndim == 3 else "minisblack")
        rows.append((f"{stem}.tif", name, int(labels.max())))
    write_table(out / "truth.csv", ["image", "mode", "count"], rows)
    print(f"Wrote {images:,} labelled images to {out}.", file=sys.stderr)
